//! What a provider's raw reply says.

use serde_json::Value;

use super::Grade;

pub struct Reply {
    /// The model's text, or why there is none to grade.
    pub text: Result<String, Grade>,
    /// The model that the provider says has answered.
    pub model: Option<String>,
    /// By the provider's own count.
    pub prompt_tokens: Option<u64>,
}

/// How OpenAI, Anthropic, vLLM and llama.cpp say it.
const TOO_LONG: [&str; 5] = [
    "context_length_exceeded",
    "prompt is too long",
    "request_too_large",
    "maximum context length",
    "exceed_context_size",
];

impl Reply {
    pub fn without_provider(text: Result<String, Grade>) -> Self {
        Self {
            text,
            model: None,
            prompt_tokens: None,
        }
    }

    pub fn of_chat_completions(status: u16, body: &str) -> Self {
        Self::of_provider(status, body, "prompt_tokens", |json| {
            let choice = &json["choices"][0];
            match choice["finish_reason"].as_str() {
                Some("length") => Err(Grade::Truncated),
                None | Some("stop" | "eos" | "eos_token") if choice["message"].is_object() => {
                    Ok(choice["message"]["content"]
                        .as_str()
                        .unwrap_or_default()
                        .into())
                }
                // A filter or a fault ended it.
                _ => Err(Grade::ApiError),
            }
        })
    }

    pub fn of_messages(status: u16, body: &str) -> Self {
        Self::of_provider(
            status,
            body,
            "input_tokens",
            |json| match json["stop_reason"].as_str() {
                Some("max_tokens") => Err(Grade::Truncated),
                Some("model_context_window_exceeded") => Err(Grade::ContextExceeded),
                Some("end_turn" | "stop_sequence") => {
                    let blocks = json["content"].as_array().ok_or(Grade::ApiError)?.iter();
                    Ok(blocks
                        .filter(|block| block["type"] == "text")
                        .filter_map(|block| block["text"].as_str())
                        .collect())
                }
                _ => Err(Grade::ApiError),
            },
        )
    }

    fn of_provider(
        status: u16,
        body: &str,
        usage: &str,
        text: fn(&Value) -> Result<String, Grade>,
    ) -> Self {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let text = match status {
            200 => text(&json),
            400 | 413 if TOO_LONG.iter().any(|sign| body.contains(sign)) => {
                Err(Grade::ContextExceeded)
            }
            _ => Err(Grade::ApiError),
        };
        Self {
            text,
            model: json["model"].as_str().map(Into::into),
            prompt_tokens: json["usage"][usage].as_u64(),
        }
    }
}
