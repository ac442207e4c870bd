SELECT analyte, avg(value) AS mean FROM measurement
WHERE day BETWEEN '2024-01-02' AND '2024-01-03' GROUP BY analyte;
