SELECT sample, analyte, value FROM measurement WHERE id = 4242;
