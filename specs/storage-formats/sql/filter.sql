SELECT instrument, count(*) AS n FROM measurement
WHERE analyte = 'sodium' AND value > 170 GROUP BY instrument;
