//! Cuts rebuilt blocks into files and records, and finds the rows that each record came from.

use foldhash::HashMap;

use crate::block::Block;
use crate::counter::{Counter, Kept};
use crate::layout::Template;
use crate::source::{Format, HEAD_BYTES, Record, without_line_end};
use crate::{Malformed, ReadError, StoredFile, TemplateVersion, Visitor, limits};
use bench_format::run::LogCounts;

struct TemplateFacts {
    version: TemplateVersion,
    verbatim: bool,
    literal_bytes: usize,
    /// It ends in a comma, so it may be one part of a long JSON record.
    continues: bool,
}

pub(crate) struct Walk<'a, V> {
    files: &'a [StoredFile],
    visitor: &'a mut V,
    templates: Vec<TemplateFacts>,
    /// By template id: whether a record has used it.
    born: Vec<bool>,
    counter: Counter,
    /// Bytes so far, over all files.
    rebuilt: u64,
    file: usize,
    /// How much of the current file has been rebuilt.
    done: u64,
    format: Format,
}

impl<'a, V: Visitor> Walk<'a, V> {
    pub fn new(files: &'a [StoredFile], templates: &[Template], visitor: &'a mut V) -> Self {
        let mut latest = HashMap::default();
        let facts = templates.iter().zip(0..).map(|(template, id)| {
            let version = latest
                .entry(without_line_end(&template.text))
                .or_insert(TemplateVersion { id, version: 0 });
            version.version += 1;
            TemplateFacts {
                version: *version,
                verbatim: template.is_verbatim(),
                literal_bytes: without_line_end(&template.literal).len(),
                continues: template.text.ends_with(b","),
            }
        });
        Self {
            files,
            visitor,
            templates: facts.collect(),
            born: vec![false; templates.len()],
            counter: Counter::default(),
            rebuilt: 0,
            file: 0,
            done: 0,
            format: Format::Text,
        }
    }

    pub fn block(&mut self, index: usize, block: &Block) -> Result<(), ReadError> {
        let malformed = |fault| ReadError::Block {
            block: index,
            fault,
        };
        self.rebuilt += block.text.len() as u64;
        let entries = [
            block.rows.len(),
            block.rules.len(),
            block.words.len(),
            block.numbers.len() / 2,
        ];
        if entries.iter().any(|&count| count > block.text.len())
            || self.rebuilt < (index as u64).saturating_sub(1) * limits::LEAST_BLOCK_BYTES
        {
            return Err(malformed(Malformed::Padded));
        }
        let (mut start, mut row) = (0, 0);
        while start < block.text.len() {
            self.pass_empty_files()?;
            let file = self
                .files
                .get(self.file)
                .ok_or(malformed(Malformed::Expands))?;
            let length = (file.size - self.done).min((block.text.len() - start) as u64) as usize;
            let text = &block.text[start..start + length];
            let (starts_file, ends_file) = (self.done == 0, self.done + length as u64 == file.size);
            if starts_file {
                self.format = Format::detect(text);
                self.counter.file(self.format, file.size);
            }
            // Otherwise where a block ends could change the format, or the count of records.
            let mut aligned =
                ends_file || (text.ends_with(b"\n") && !(starts_file && length < HEAD_BYTES));
            self.visitor
                .bytes(self.file, text)
                .map_err(ReadError::Visitor)?;
            (self.format)
                .records(text, starts_file, |record| {
                    aligned &= self.record(&record, start, block, &mut row)
                })
                .map_err(|source| ReadError::Otlp {
                    file: file.name.clone(),
                    source,
                })?;
            if !aligned {
                return Err(malformed(Malformed::Misaligned));
            }
            start += length;
            self.done += length as u64;
            if ends_file {
                (self.file, self.done) = (self.file + 1, 0);
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<LogCounts, ReadError> {
        self.pass_empty_files()?;
        match self.files.get(self.file) {
            Some(file) => Err(ReadError::Short(file.name.clone())),
            None => Ok(self.counter.finish()),
        }
    }

    fn pass_empty_files(&mut self) -> Result<(), ReadError> {
        while self.files.get(self.file).is_some_and(|file| file.size == 0) {
            self.counter.file(Format::Text, 0);
            self.visitor
                .bytes(self.file, &[])
                .map_err(ReadError::Visitor)?;
            self.file += 1;
        }
        Ok(())
    }

    /// Counts a record whose positions start at `base`. False if no run of rows is exactly it.
    #[inline]
    fn record(&mut self, record: &Record, base: usize, block: &Block, row: &mut usize) -> bool {
        let Some(text) = &record.text else {
            self.counter.record(record.service, Kept::Structured);
            self.visitor.record(self.file, None);
            return true;
        };
        let (start, end) = ((base + text.start) as u32, (base + record.end) as u32);
        let (mut template_bytes, mut births, mut verbatim, mut first) = (0, 0, false, None);
        let mut aligned = true;
        if start < end {
            while block.row_ends[*row] <= start {
                *row += 1;
            }
            aligned = start
                == row
                    .checked_sub(1)
                    .map_or(0, |previous| block.row_ends[previous]);
            loop {
                let template = &self.templates[block.rows[*row] as usize];
                verbatim |= template.verbatim;
                if !template.verbatim {
                    first.get_or_insert(template.version);
                    template_bytes += template.literal_bytes;
                    births += usize::from(!std::mem::replace(
                        &mut self.born[template.version.id as usize],
                        true,
                    ));
                }
                if block.row_ends[*row] >= end {
                    aligned &= block.row_ends[*row] == end;
                    break;
                }
                aligned &= template.continues || template.verbatim;
                *row += 1;
            }
        }
        let bytes = text.len();
        // The miner has no other reason to give up on a short record, and a forger has.
        if verbatim && (end - start) as usize <= limits::TEMPLATED_BYTES {
            self.counter.hit_ceiling();
        }
        let kept = match verbatim {
            true => Kept::Verbatim { bytes },
            false => Kept::Templated {
                bytes,
                template_bytes: Some(template_bytes),
                births,
            },
        };
        self.counter.record(record.service, kept);
        self.visitor.record(self.file, first.filter(|_| !verbatim));
        aligned
    }
}
