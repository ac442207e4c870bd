//! Replaces values by small codes, each variable in the way that costs least.

mod coder;
mod cost;
mod hints;
mod search;

use logstore_read::layout::{Rule, difference};

use self::coder::{Coder, Columns};
use crate::Effort;
use crate::events::Events;
use crate::values::{Kind, Values};

/// One block of `numbers.parquet`, and the order of `words.parquet`.
#[derive(Default)]
pub(crate) struct Numbers {
    pub numbers: Vec<u64>,
    /// Where each run of like numbers ends.
    pub stream_ends: Vec<usize>,
    /// Indices into [`Values::words`].
    pub words: Vec<u32>,
    /// Where each variable's run of `words` ends.
    pub word_ends: Vec<usize>,
    coder: Coder,
}

/// Fills `out`, and returns each variable's rule.
pub(crate) fn encode(
    events: &Events,
    values: &Values,
    effort: Effort,
    out: &mut Numbers,
) -> Vec<Rule> {
    let columns = Columns { events, values };
    let rules = search::choose(columns, effort, &mut out.coder);

    // Each slot has a stream of its own, since what a value looks like depends on the message.
    let mut coded: Vec<_> = (0..events.slots.len())
        .filter(|&slot| {
            matches!(
                values.kinds[events.slots[slot].variable as usize],
                Kind::Varying(_)
            )
        })
        .collect();
    coded.sort_by_key(|&slot| events.slots[slot].variable);
    let mut cursors = vec![0; events.slots.len()];
    let mut total = 0;
    out.stream_ends.clear();
    for slot in coded {
        cursors[slot] = total;
        total += events.slots[slot].uses as usize;
        out.stream_ends.push(total);
    }
    out.numbers.resize(total, 0);
    out.words.clear();
    out.word_ends.clear();

    let mut word_rows = vec![0; values.words.len()];
    for (variable, rule) in rules.iter().enumerate() {
        let Rule::Coded(coding, form) = rule else {
            continue;
        };
        let column = events.columns[variable].clone();
        out.coder.code(columns, variable, column.clone(), *coding);
        for (event, &code) in events.events[column].iter().zip(&out.coder.codes) {
            let cursor = &mut cursors[event.slot as usize];
            out.numbers[*cursor] = code;
            *cursor += 1;
        }
        let mut previous = 0;
        out.numbers
            .extend(out.coder.new_values.iter().map(|&value| {
                if form.is_word() {
                    let row = &mut word_rows[value as usize - 1];
                    if *row != 0 {
                        return *row;
                    }
                    out.words.push(value as u32 - 1);
                    *row = out.words.len() as u64;
                    0
                } else if coding.stepped {
                    difference(value, std::mem::replace(&mut previous, value))
                } else {
                    value
                }
            }));
        out.stream_ends.push(out.numbers.len());
        out.word_ends.push(out.words.len());
    }
    rules
}
