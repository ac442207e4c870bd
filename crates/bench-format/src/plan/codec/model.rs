//! The language model that an `accuracy` gate asks.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::plan::command_line::CommandLine;

#[derive(Debug)]
pub struct Model {
    /// A provider's replies must name this one.
    pub id: String,
    pub provider: Provider,
    /// The limit on each reply.
    pub max_tokens: u32,
    /// The size of the sample.
    pub records: usize,
    /// The most tasks of each kind.
    pub tasks: usize,
    pub seed: u64,
}

#[derive(Debug)]
pub enum Provider {
    /// It gets a prompt on stdin, and prints the reply.
    Command(CommandLine),
    /// `url` replaces the provider's own.
    Api { api: Api, url: Option<String> },
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Api {
    Openai,
    Anthropic,
}
