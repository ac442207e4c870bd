mod comprehension;
mod datasets;
mod round_trips;
mod rows;
mod tokens;
