SELECT id, value FROM measurement WHERE analyte = 'glucose' ORDER BY value DESC, id LIMIT 10;
