CREATE TABLE measurement (
    id integer PRIMARY KEY, sample text, day date, lab text, instrument text, analyte text,
    value double precision, comment text
);
