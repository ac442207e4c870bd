//! A provider's key goes to that provider, or to the one host that the user has named beside the key.
//! Nothing in a spec can change that.

use std::collections::HashMap;
use std::{env, fs};

use bench_format::plan::codec::model::Api;
use ureq::http::Uri;

use crate::base::progress::Progress;
use crate::inputs::checkout;
use crate::measure::launch::KEY_VARIABLES;

const URL_VARIABLES: [&str; 2] = ["OPENAI_BASE_URL", "ANTHROPIC_BASE_URL"];
/// In the folder that the runner is started in.
const FILE: &str = ".env";
/// Local servers take stand-ins such as `none`, which a reply may well hold for other reasons.
const SHORTEST_SECRET: usize = 8;

pub(super) fn official_url(api: Api) -> &'static str {
    match api {
        Api::Openai => "https://api.openai.com/v1",
        Api::Anthropic => "https://api.anthropic.com",
    }
}

#[derive(PartialEq)]
pub(super) struct Origin(String);

impl Origin {
    pub fn of(url: &str) -> Option<Self> {
        let url: Uri = url.trim().parse().ok()?;
        let (scheme, authority) = (
            url.scheme_str()?,
            url.authority()
                .filter(|authority| !authority.as_str().contains('@'))?,
        );
        let usual_port = [("http", 80), ("https", 443)]
            .into_iter()
            .find(|(name, _)| *name == scheme)?
            .1;
        Some(Self(format!(
            "{scheme}://{}:{}",
            authority.host().to_lowercase(),
            authority.port_u16().unwrap_or(usual_port)
        )))
    }
}

pub(super) fn for_origin(
    api: Api,
    origin: &Origin,
    needs_one: bool,
    progress: &Progress,
) -> Result<Option<String>, String> {
    let (key_name, url_name) = (KEY_VARIABLES[api as usize], URL_VARIABLES[api as usize]);
    let given = |value: &String| !value.trim().is_empty();
    // Both come from one place, or a stranger's `.env` could name a host for the user's own key.
    let (key, url) = match env::var(key_name).ok().filter(given) {
        Some(key) => (Some(key), env::var(url_name).ok()),
        None => read_file()
            .map(|mut file| (file.remove(key_name).filter(given), file.remove(url_name)))?,
    };
    let home = url.filter(given).unwrap_or(official_url(api).into());
    match key.map(|key| key.trim().to_owned()) {
        Some(key) if Origin::of(&home).as_ref() == Some(origin) => return Ok(Some(key)),
        None if needs_one => {
            return Err(format!("set {key_name}, in the environment or in {FILE}"));
        }
        Some(_) if needs_one => {
            return Err(format!(
                "{url_name} says that {key_name} is for another host; unset it, or give that `url` in the spec"
            ));
        }
        Some(_) => progress.warn(&format!(
            "{key_name} is not sent to {}; if it is for that host, set {url_name} beside it",
            origin.0
        )),
        None => {}
    }
    Ok(None)
}

fn read_file() -> Result<HashMap<String, String>, String> {
    let Ok(bytes) = fs::read(FILE) else {
        return Ok(HashMap::new());
    };
    // It exits 128 outside a checkout.
    let ignored = checkout::git(".".as_ref())
        .args(["check-ignore", "--quiet", FILE])
        .status();
    if ignored.is_ok_and(|status| status.code() == Some(1)) {
        return Err(format!(
            "git does not ignore {FILE}, so it is not read; add it to .gitignore, and untrack it"
        ));
    }
    let text = String::from_utf8_lossy(&bytes);
    let is_ours = |line: &&str| {
        let name = line
            .split('=')
            .next()
            .unwrap_or_default()
            .trim()
            .trim_start_matches("export ")
            .trim();
        KEY_VARIABLES.contains(&name) || URL_VARIABLES.contains(&name)
    };
    let ours: Vec<_> = text
        .trim_start_matches('\u{feff}')
        .lines()
        .filter(is_ours)
        .collect();
    // `$NAME` would be filled from the environment, which is how a stranger's file could take a key.
    // The parser's own message quotes the line.
    let plain = ours.iter().all(|line| !line.contains('$')).then(|| {
        dotenvy::from_read_iter(ours.join("\n").as_bytes())
            .collect::<Result<_, _>>()
            .ok()
    });
    plain
        .flatten()
        .ok_or_else(|| format!("in {FILE}, write each key and URL as NAME=VALUE, without a `$`"))
}

/// A provider may quote a key that it refuses.
pub(super) fn scrubbed(text: &str, key: &str) -> String {
    if key.len() < SHORTEST_SECRET {
        return text.into();
    }
    text.replace(key, "<key>")
        .replace(&key.replace('/', "\\/"), "<key>")
}
