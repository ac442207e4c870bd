SELECT analyte, avg(value) AS mean FROM measurement GROUP BY analyte;
