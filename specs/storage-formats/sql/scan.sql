SELECT lab, count(*) AS n FROM measurement WHERE comment LIKE '%haemolysed%' GROUP BY lab;
