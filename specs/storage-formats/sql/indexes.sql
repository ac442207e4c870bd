CREATE INDEX by_sample ON measurement (sample);
CREATE INDEX by_day ON measurement (day);
CREATE INDEX by_value ON measurement (analyte, value DESC, id);
ANALYZE;
