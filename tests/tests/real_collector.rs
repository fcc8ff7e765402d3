//! `otlp` against a real receiver, and over TLS. It needs `otel-tui`, `tmux` and `openssl`, so it runs only when it is
//! named: `cargo test --workspace --test real_collector`.

#[expect(dead_code)]
#[path = "../topics/trace/collector.rs"]
mod collector;

use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use jvmti_tests::{Java, Scratch, run_tool};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use self::collector::{Collector, OK, trees};

/// A tmux server of its own.
struct Terminal(Scratch);

impl Terminal {
    fn tmux(&self) -> Command {
        let mut tmux = Command::new("tmux");
        tmux.args(["-u", "-f", "/dev/null", "-S", "socket"]).current_dir(self.0.path());
        tmux
    }

    fn screen(&self) -> String {
        run_tool(self.tmux().args(["capture-pane", "-p"])).stdout
    }

    fn wait_until(&self, is_so: impl Fn() -> bool) {
        let came = (0..600).any(|_| {
            thread::sleep(Duration::from_millis(100));
            is_so()
        });
        assert!(came, "{}", self.screen());
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        // otel-tui outlives a hang-up.
        let _ = self.tmux().args(["run-shell", "kill -9 -#{pane_pid}"]).status();
        let _ = self.tmux().arg("kill-server").status();
    }
}

fn failing_twice(url: &str) -> Java {
    let options = format!("otlp={url},methods=Traced.run|Traced$Work.*");
    Java::program("trace/Traced").arg("fail").agent("jvmti_tools", options)
}

#[test]
fn otel_tui_shows_the_tree_of_calls() {
    let free = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let [http, grpc] = free.map(|listener| listener.local_addr().unwrap());
    let terminal = Terminal(Scratch::new());
    let mut start = terminal.tmux();
    start.args("new-session -d -x 220 -y 50 otel-tui --host 127.0.0.1 --disable-internal-metrics".split(' '));
    start.args(["--http", &http.port().to_string(), "--grpc", &grpc.port().to_string()]);
    run_tool(start.env("AUTH_TOKEN", "secret"));
    terminal.wait_until(|| TcpStream::connect(http).is_ok());

    let java = || failing_twice(&format!("http://{http}")).env("OTEL_SERVICE_NAME", "till");
    let mut refused = java().spawn();
    refused.wait_for_error("it answers 401 Unauthorized");
    let java = java().env("OTEL_EXPORTER_OTLP_HEADERS", "Authorization=Bearer%20secret");
    let java = java.env("OTEL_EXPORTER_OTLP_COMPRESSION", "gzip").spawn();
    terminal.wait_until(|| terminal.screen().contains("till"));
    run_tool(terminal.tmux().args(["send-keys", "Enter"]));
    let tree =
        ["│▼Traced.run ", "│└▼[!] Traced$Work.fail ", "│ └ [!] Traced$Work.fail ", "thread.name: main"];
    terminal.wait_until(|| tree.iter().all(|line| terminal.screen().contains(line)));
    java.finish().assert_lacks("cannot send");
}

#[test]
fn tls_needs_a_certificate_that_is_trusted() {
    let dir = Scratch::new();
    for name in ["own", "other"] {
        let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=collector \
            -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
        let mut openssl = Command::new("openssl");
        openssl.args(request.split(' ')).args(["-keyout", &format!("{name}.key"), "-out", name]);
        run_tool(openssl.current_dir(dir.path()));
    }
    let [own, key, other] = ["own", "own.key", "other"].map(|name| dir.path().join(name));
    let (chain, key) =
        (vec![CertificateDer::from_pem_file(&own).unwrap()], PrivateKeyDer::from_pem_file(key).unwrap());
    #[expect(deprecated, reason = "it is the tools' provider")]
    let config = ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
    let config = Arc::new(
        config
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(chain, key)
            .unwrap(),
    );
    let collector = Collector::start(&[OK], move |stream| {
        StreamOwned::new(ServerConnection::new(Arc::clone(&config)).unwrap(), stream)
    });
    let java = || failing_twice(&format!("https://{}", collector.address));

    // The second stands for the system's certificates.
    for variable in ["OTEL_EXPORTER_OTLP_CERTIFICATE", "SSL_CERT_FILE"] {
        let trusting = java().env(variable, &own).spawn();
        assert_eq!(trees(&collector.spans(3)), ["main run(fail(fail))"]);
        trusting.finish().assert_lacks("cannot send");
    }
    let mut wary = java().env("OTEL_EXPORTER_OTLP_CERTIFICATE", other).spawn();
    wary.wait_for_error("invalid peer certificate");
    wary.finish().assert_line("3 of 3 spans have not reached the collector.");
}
