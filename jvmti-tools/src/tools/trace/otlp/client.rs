//! HTTP and TLS for the exporter. It tells the outbox how each request went, since the exporter hides the cause.

use std::sync::Arc;
use std::time::Duration;
use std::{env, fs};

use jvmti_agent::prelude::*;
use opentelemetry_http::{Bytes, HttpClient, HttpError, Request, Response};
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceResponse;
use prost::Message;
use ureq::tls::{Certificate, PemItem, RootCerts, TlsConfig};

use super::endpoint::Endpoint;
use super::outbox::Outbox;

/// OTLP's default.
const TIMEOUT: Duration = Duration::from_secs(10);
const LONGEST_ANSWER: u64 = 1 << 20;
const GRPC_PORT: u16 = 4317;

#[derive(Debug)]
pub(super) struct Client {
    agent: ureq::Agent,
    outbox: Arc<Outbox>,
}

impl Client {
    pub(super) fn new(endpoint: &Endpoint, outbox: Arc<Outbox>) -> Result<Self> {
        let roots = if endpoint.is_secure() { roots()? } else { Vec::new() };
        #[expect(
            deprecated,
            reason = "ring has no post-quantum key exchange, but builds quickly for any target"
        )]
        let tls = TlsConfig::builder()
            .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()))
            .root_certs(RootCerts::from(roots));
        let config = ureq::Agent::config_builder()
            .tls_config(tls.build())
            .proxy(ureq::Proxy::try_from_env().filter(|_| !endpoint.is_loopback()))
            .timeout_global(Some(TIMEOUT))
            .http_status_as_error(false)
            // The headers hold keys, which are for this host alone.
            .max_redirects(0);
        Ok(Self { agent: config.build().into(), outbox })
    }

    fn post(&self, request: Request<Bytes>) -> Result<Response<Bytes>, HttpError> {
        let (head, mut body) = self.agent.run(request.map(Vec::from))?.into_parts();
        let body = body.with_config().limit(LONGEST_ANSWER).read_to_vec()?;
        let is_page =
            head.headers.get("content-type").is_some_and(|kind| kind.as_bytes().starts_with(b"text/html"));
        if head.status.is_success() && is_page {
            return Err("it answers with a web page, so it is no collector".into());
        }
        Ok(Response::from_parts(head, body.into()))
    }
}

#[async_trait::async_trait]
impl HttpClient for Client {
    async fn send_bytes(&self, request: Request<Bytes>) -> Result<Response<Bytes>, HttpError> {
        let is_for_grpc = request.uri().port_u16() == Some(GRPC_PORT);
        let hint = if is_for_grpc { "; this is gRPC's port, and that for HTTP is usually 4318" } else { "" };
        let answer = self.post(request);
        self.outbox.note_attempt(match &answer {
            Ok(answer) if answer.status().is_success() => {
                let partial =
                    ExportTraceServiceResponse::decode(&**answer.body()).unwrap_or_default().partial_success;
                if let Some(partial) = partial.filter(|partial| partial.rejected_spans > 0) {
                    let reason: String = partial.error_message.escape_debug().take(200).collect();
                    self.outbox.note_rejection(
                        u32::try_from(partial.rejected_spans).unwrap_or(u32::MAX).into(),
                        &reason,
                    );
                }
                None
            }
            Ok(answer) => Some(format!("it answers {}{hint}", answer.status())),
            Err(error) => Some(format!("{error}{hint}")),
        });
        answer
    }
}

/// The certificates that OTLP's variables name, or else the system's.
fn roots() -> Result<Vec<Certificate<'static>>> {
    let named = ["OTEL_EXPORTER_OTLP_TRACES_CERTIFICATE", "OTEL_EXPORTER_OTLP_CERTIFICATE"]
        .into_iter()
        .find_map(|name| Some((name, env::var_os(name).filter(|path| !path.is_empty())?)));
    let Some((name, path)) = named else {
        let system = rustls_native_certs::load_native_certs().certs;
        let roots = Vec::from_iter(system.iter().map(|der| Certificate::from_der(der).to_owned()));
        let advice =
            "`otlp` finds no certificates on this system: name a PEM file in OTEL_EXPORTER_OTLP_CERTIFICATE";
        return (!roots.is_empty()).then_some(roots).context(advice);
    };
    let pem = fs::read(&path).context(format_args!("cannot read {}, which {name} names", path.display()))?;
    let roots = Vec::from_iter(ureq::tls::parse_pem(&pem).filter_map(|item| match item {
        Ok(PemItem::Certificate(certificate)) => Some(certificate),
        _ => None,
    }));
    (!roots.is_empty())
        .then_some(roots)
        .context(format_args!("{}, which {name} names, has no PEM certificate", path.display()))
}
