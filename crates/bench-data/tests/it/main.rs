mod datasets;
mod quiz;
mod round_trips;
mod rows;
mod tokens;
