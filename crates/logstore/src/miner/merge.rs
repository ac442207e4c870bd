//! Finds skeletons that are one message with a varying word.
//!
//! Skeletons with the same punctuation are split by the word that varies least, until every word
//! that still varies takes many values. New sentences must stay new templates, or C2 could not
//! see them: so most words must be constant, and plain words that vary side by side are not values.

use foldhash::HashSet;

use super::words::Words;
use crate::shapes::Interner;
use crate::skeleton;

/// With fewer variants, a word more likely tells messages apart.
const LEAST_VARIANTS: usize = 4;
/// A skeleton with this many uses counts as one that repeats.
const REPEATED_USES: usize = 4;
/// Counting stops here; past it one place is as good as another.
const MANY_VARIANTS: usize = 64;

struct Member<'a> {
    part: u32,
    uses: u32,
    words: Words<'a>,
}

/// Each group of `candidates` that can share a template, with the places of its varying words.
pub(super) fn groups(
    parts: &Interner,
    uses: &[u32],
    candidates: impl Iterator<Item = u32>,
) -> Vec<(Vec<u32>, Vec<u16>)> {
    let mut outlined: Vec<_> = candidates
        .filter_map(|part| Some((Words::of(parts.get(part))?.outline(), part)))
        .collect();
    outlined.sort_unstable();
    let mut groups = Vec::new();
    for alike in outlined
        .chunk_by(|a, b| a.0 == b.0)
        .filter(|alike| alike.len() >= LEAST_VARIANTS)
    {
        let member = |&(_, part): &(u64, u32)| {
            Some(Member {
                part,
                uses: uses[part as usize],
                words: Words::of(parts.get(part))?,
            })
        };
        let mut members: Vec<_> = alike.iter().filter_map(member).collect();
        // Outlines are hashes, and may collide.
        let places = members[0].words.spans.len();
        members.retain(|member| member.words.spans.len() == places);
        let mut pending = vec![(&mut members[..], (0..places).collect::<Vec<_>>())];
        while let Some((members, mut varying)) = pending.pop() {
            let first = &members[0].words;
            varying.retain(|&place| {
                members
                    .iter()
                    .any(|member| member.words.word(place) != first.word(place))
            });
            let Some((variants, place)) = varying
                .iter()
                .map(|&place| (variants(members, place), place))
                .min()
            else {
                continue;
            };
            if variants >= LEAST_VARIANTS && are_values(members, &varying) {
                let mask = varying.iter().map(|&place| place as u16).collect();
                groups.push((members.iter().map(|member| member.part).collect(), mask));
            } else {
                members.sort_by_key(|member| member.words.word(place));
                let subgroups =
                    members.chunk_by_mut(|a, b| a.words.word(place) == b.words.word(place));
                pending.extend(
                    subgroups
                        .filter(|group| group.len() >= LEAST_VARIANTS)
                        .map(|group| (group, varying.clone())),
                );
            }
        }
    }
    groups
}

fn variants(members: &[Member], place: usize) -> usize {
    let mut seen = HashSet::default();
    for member in members {
        if seen.insert(member.words.word(place)) && seen.len() == MANY_VARIANTS {
            break;
        }
    }
    seen.len()
}

fn are_values(members: &[Member], varying: &[usize]) -> bool {
    let first = &members[0].words;
    let mostly = |place: usize, test: fn(&[u8]) -> bool| {
        2 * members
            .iter()
            .filter(|member| test(member.words.word(place)))
            .count()
            > members.len()
    };
    let has_value = |word: &[u8]| word.iter().any(|&mark| skeleton::is_value(mark));
    let is_prose = |place: usize| !mostly(place, has_value);
    let constant_words = (0..first.spans.len()).filter(|place| {
        !varying.contains(place) && first.word(*place).iter().any(u8::is_ascii_alphabetic)
    });
    let is_sentence = varying.windows(2).any(|pair| {
        pair[1] == pair[0] + 1
            && first.gap(pair[1]).trim_ascii().is_empty()
            && is_prose(pair[0])
            && is_prose(pair[1])
    });
    // A number costs less as a number than inside a word, once its skeleton repeats.
    let repeats = members
        .iter()
        .map(|member| member.uses as usize)
        .sum::<usize>()
        >= REPEATED_USES * members.len();
    let loses_numbers = repeats
        && members.len() < MANY_VARIANTS
        && varying.iter().any(|&place| mostly(place, has_value));
    constant_words.count() >= varying.len() && !is_sentence && !loses_numbers
}
