SELECT analyte, value FROM measurement WHERE sample = 'S0000300';
