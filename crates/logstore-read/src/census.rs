//! The raw counts behind C1 and C2.

use foldhash::HashMap;
use serde::Serialize;

use crate::limits;
use crate::source::Format;

/// The name under which services past [`limits::SERVICES`] are counted.
const FOLDED_SERVICES: &str = "<other>";

/// Serialises as `bench_format::run::LogCounts`, which documents the fields.
#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Census {
    pub text: FormatTotals,
    pub otlp: FormatTotals,
    pub hit_ceiling: bool,
    pub births: Vec<u64>,
    pub services: Vec<Service>,
}

#[derive(Debug, Default, PartialEq, Serialize)]
pub struct FormatTotals {
    pub files: u64,
    pub bytes: u64,
}

#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Service {
    pub name: String,
    pub folded: bool,
    pub templated: u64,
    pub verbatim: u64,
    pub structured: u64,
    pub text_bytes: u64,
    pub verbatim_bytes: u64,
    pub template_bytes: Option<u64>,
    pub births: Vec<u64>,
}

/// How a store holds one record.
pub enum Kept {
    /// `template_bytes` of it are template text, where that is known; `births` templates are new.
    Templated {
        bytes: usize,
        template_bytes: Option<usize>,
        births: usize,
    },
    Verbatim {
        bytes: usize,
    },
    Structured,
}

#[derive(Default)]
pub struct Counter {
    census: Census,
    records: u64,
    places: HashMap<String, usize>,
    current: usize,
}

impl Service {
    pub fn records(&self) -> u64 {
        self.templated + self.verbatim + self.structured
    }
}

impl Counter {
    pub fn file(&mut self, format: Format, bytes: u64) {
        let totals = match format {
            Format::Text => &mut self.census.text,
            Format::Otlp => &mut self.census.otlp,
        };
        totals.files += 1;
        totals.bytes += bytes;
    }

    #[inline]
    pub fn record(&mut self, service: &str, kept: Kept) {
        if self.census.services.get(self.current).is_none_or(|current| current.name != service) {
            self.current = self.place_of(service);
        }
        let service = &mut self.census.services[self.current];
        self.records += 1;
        match kept {
            Kept::Structured => service.structured += 1,
            Kept::Verbatim { bytes } => {
                service.verbatim += 1;
                service.text_bytes += bytes as u64;
                service.verbatim_bytes += bytes as u64;
            }
            Kept::Templated { bytes, template_bytes, births } => {
                service.templated += 1;
                service.text_bytes += bytes as u64;
                if let Some(template_bytes) = template_bytes {
                    *service.template_bytes.get_or_insert(0) += template_bytes as u64;
                }
                for _ in 0..births {
                    service.births.push(service.records());
                    self.census.births.push(self.records);
                }
            }
        }
    }

    pub fn hit_ceiling(&mut self) {
        self.census.hit_ceiling = true;
    }

    pub fn finish(self) -> Census {
        self.census
    }

    #[cold]
    fn place_of(&mut self, name: &str) -> usize {
        let services = &mut self.census.services;
        if let Some(&place) = self.places.get(name) {
            return place;
        }
        if services.len() < limits::SERVICES {
            self.places.insert(name.into(), services.len());
            services.push(Service { name: name.into(), ..Service::default() });
        } else if services.len() == limits::SERVICES {
            services.push(Service { name: FOLDED_SERVICES.into(), folded: true, ..Service::default() });
        }
        services.len() - 1
    }
}
