//! The collector's URL.

use std::fmt::{self, Display};
use std::net::IpAddr;

use jvmti_agent::{Error, Result};
use ureq::http::Uri;

/// It displays without a password or a query, which may be secret.
#[derive(Clone, Debug)]
pub(super) struct Endpoint(Uri);

impl Endpoint {
    /// Takes a base URL, as `OTEL_EXPORTER_OTLP_ENDPOINT` is, or one whose path is for traces already.
    pub(super) fn parse(text: &str) -> Result<Self> {
        let refused = || {
            Error::msg("`otlp` needs a URL with `http://` or `https://`, as in `otlp=http://localhost:4318`")
        };
        let uri: Uri = text.trim().parse().map_err(|_| refused())?;
        let (Some(scheme @ ("http" | "https")), Some(authority)) = (uri.scheme_str(), uri.authority()) else {
            return Err(refused());
        };
        let has_bad_port = uri.port().is_none() && !authority.as_str().ends_with(authority.host());
        if authority.host().is_empty() || has_bad_port {
            return Err(Error::msg("the URL of `otlp` has no valid host and port"));
        }
        let path = uri.path().trim_end_matches('/');
        let is_whole = path.split('/').any(|part| matches!(part, "trace" | "traces"));
        let suffix = if is_whole { "" } else { "/v1/traces" };
        let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
        format!("{scheme}://{authority}{path}{suffix}{query}").parse().map(Self).map_err(|_| refused())
    }

    pub(super) fn uri(&self) -> &Uri {
        &self.0
    }

    pub(super) fn is_secure(&self) -> bool {
        self.0.scheme_str() == Some("https")
    }

    pub(super) fn is_loopback(&self) -> bool {
        let host = self.0.host().unwrap_or_default().trim_matches(['[', ']']);
        host.eq_ignore_ascii_case("localhost")
            || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
    }
}

impl Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let host = self.0.authority().and_then(|authority| authority.as_str().rsplit('@').next());
        write!(
            f,
            "{}://{}{}",
            self.0.scheme_str().unwrap_or_default(),
            host.unwrap_or_default(),
            self.0.path()
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_base_gets_the_path_for_traces() {
        for (text, expected) in [
            ("http://localhost:4318", "http://localhost:4318/v1/traces"),
            ("HTTP://[::1]:4318/", "http://[::1]:4318/v1/traces"),
            ("https://example.org/otlp", "https://example.org/otlp/v1/traces"),
            ("https://example.org/v1/traces/", "https://example.org/v1/traces"),
            ("https://example.org/v2/trace/otlp", "https://example.org/v2/trace/otlp"),
        ] {
            assert_eq!(Endpoint::parse(text).unwrap().to_string(), expected);
        }
        for text in
            ["", "localhost:4318", "grpc://localhost:4317", "http://", "http://:1", "http://a:99999", "a b"]
        {
            assert!(Endpoint::parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn secrets_are_sent_and_not_shown() {
        let endpoint = Endpoint::parse("https://me:secret@example.org?key=secret").unwrap();
        assert_eq!(endpoint.uri(), "https://me:secret@example.org/v1/traces?key=secret");
        assert_eq!(endpoint.to_string(), "https://example.org/v1/traces");
    }
}
