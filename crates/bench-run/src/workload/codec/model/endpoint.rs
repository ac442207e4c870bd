//! OpenAI's Chat Completions, which many servers copy, and Anthropic's Messages.

use std::io::Read;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use bench_format::limits;
use bench_format::plan::codec::model::{Api, Model};
use serde_json::{Value, json};
use ureq::Agent;
use ureq::http::Uri;
use ureq::tls::TlsConfig;

use super::keys::{self, Origin, official_url};
use crate::base::error::{Error, Refusal};
use crate::base::progress::Progress;
use crate::linux::interrupt;

/// After a reply that says to slow down, the next prompt waits as told, within these bounds.
const PAUSES: [Duration; 2] = [Duration::from_secs(5), Duration::from_secs(120)];

pub(super) struct Endpoint {
    agent: Agent,
    url: String,
    headers: Vec<(&'static str, String)>,
    request: Value,
    key: Option<String>,
    pause: Duration,
}

/// The HTTP status or the exit code, and the body.
pub(super) type Raw = (Option<u16>, String);

pub(super) fn base_url(api: Api, url: Option<&str>) -> &str {
    url.unwrap_or(official_url(api)).trim_end_matches('/')
}

impl Endpoint {
    pub fn new(
        model: &Model,
        api: Api,
        url: Option<&str>,
        timeout_ns: u64,
        progress: &Progress,
    ) -> Result<Self, Error> {
        let base = base_url(api, url);
        let url = match api {
            Api::Openai => format!("{base}/chat/completions"),
            Api::Anthropic => format!("{}/v1/messages", base.trim_end_matches("/v1")),
        };
        let origin = Origin::of(&url).ok_or_else(|| {
            Refusal::Model(format!(
                "`{base}` is not an http or https URL without a user"
            ))
        })?;
        let is_official = Origin::of(official_url(api)).as_ref() == Some(&origin);
        let key = keys::for_origin(api, &origin, is_official, progress).map_err(Refusal::Model)?;
        let headers = match api {
            Api::Openai => Vec::from_iter(
                key.iter()
                    .map(|key| ("authorization", format!("Bearer {key}"))),
            ),
            Api::Anthropic => key
                .iter()
                .map(|key| ("x-api-key", key.clone()))
                .chain([("anthropic-version", "2023-06-01".into())])
                .collect(),
        };
        // OpenAI has renamed the limit. Servers that copy its API may pass over the new name.
        let limit = if api == Api::Openai && is_official {
            "max_completion_tokens"
        } else {
            "max_tokens"
        };
        #[allow(
            deprecated,
            reason = "the other provider, aws-lc, adds minutes to the first build"
        )]
        let tls = TlsConfig::builder()
            .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
        // A redirect would take the key elsewhere, and a proxy would read one that has no TLS around it.
        let config = Agent::config_builder()
            .max_redirects(0)
            .http_status_as_error(false)
            .tls_config(tls.build());
        let config = if url
            .parse::<Uri>()
            .is_ok_and(|url| url.scheme_str() == Some("https"))
        {
            config
        } else {
            config.proxy(None)
        };
        Ok(Self {
            agent: config
                .timeout_global(Some(Duration::from_nanos(timeout_ns)))
                .build()
                .into(),
            request: json!({ "model": model.id, "temperature": 0, limit: model.max_tokens }),
            url,
            headers,
            key,
            pause: Duration::ZERO,
        })
    }

    pub fn ask(&mut self, prompt: &str) -> Result<Raw, Error> {
        self.request["messages"] = json!([{ "role": "user", "content": prompt }]);
        let (body, pause) = (self.request.to_string(), std::mem::take(&mut self.pause));
        let post = self.agent.post(&self.url).content_type("application/json");
        let post = self
            .headers
            .iter()
            .fold(post, |post, (name, value)| post.header(*name, value));
        let exchange = move || -> Result<_, ureq::Error> {
            thread::sleep(pause);
            let (head, body) = post.send(body)?.into_parts();
            let mut bytes = Vec::new();
            body.into_reader()
                .take(limits::REPLY_BYTES)
                .read_to_end(&mut bytes)?;
            Ok((head, String::from_utf8_lossy(&bytes).into_owned()))
        };
        let (status, body) = match interrupt::or_wait_for(exchange)? {
            Err(error) => (None, error.to_string()),
            Ok((head, body)) => {
                if [429, 503, 529].contains(&head.status.as_u16()) {
                    let told = head
                        .headers
                        .get("retry-after")
                        .and_then(|seconds| seconds.to_str().ok()?.parse().ok());
                    self.pause = told.map_or(PAUSES[0], Duration::from_secs).min(PAUSES[1]);
                }
                (Some(head.status.as_u16()), body)
            }
        };
        Ok((
            status,
            self.key
                .iter()
                .fold(body, |body, key| keys::scrubbed(&body, key)),
        ))
    }
}
