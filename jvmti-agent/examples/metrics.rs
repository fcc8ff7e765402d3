//! Serves Prometheus metrics on the loopback address, at the option `port`, until it is detached.
#![forbid(unsafe_code)]
use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::{thread, time::Duration};

use jvmti_agent::prelude::*;

const INFO: &str = concat!("agent_info{version=\"", env!("CARGO_PKG_VERSION"), "\"} 1");
static THREADS: AtomicU64 = AtomicU64::new(0);

/// The server runs for as long as this holds the `Arc`.
struct Metrics(SocketAddr, Mutex<Option<(Arc<()>, thread::JoinHandle<()>)>>);

impl Agent for Metrics {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        let port = vm.options().required("port")?;
        vm.options().finish()?;
        let listener = TcpListener::bind(("127.0.0.1", port)).context(format_args!("port {port}"))?;
        let (address, jvmti, is_wanted) = (listener.local_addr()?, vm.jvmti().clone(), Arc::new(()));
        let wanted = Arc::downgrade(&is_wanted);
        let server = thread::spawn(move || {
            let clients = listener.incoming().take_while(|_| wanted.strong_count() > 0);
            clients.flatten().for_each(|client| _ = answer(&client, &jvmti));
        });
        println!("serving http://{address}/metrics");
        Ok(Self(address, Mutex::new(Some((is_wanted, server)))))
    }
}

fn answer(mut client: &TcpStream, jvmti: &Jvmti) -> std::io::Result<()> {
    client.set_read_timeout(Some(Duration::from_secs(2)))?;
    let request = BufReader::new(std::io::Read::take(client, 8192));
    request.lines().map_while(Result::ok).find(String::is_empty);
    let (threads, off) = (THREADS.load(Relaxed), jvmti.handlers_off().len());
    let head = "HTTP/1.0 200 OK\r\nContent-Type: text/plain; version=0.0.4\r\n\r\n";
    write!(client, "{head}{INFO}\njvm_threads_started_total {threads}\nagent_handlers_off {off}\n")
}

#[jvmti_listener]
impl Metrics {
    #[jvmti_event]
    fn started(&self, _: &ThreadStart) {
        THREADS.fetch_add(1, Relaxed);
    }

    #[jvmti_event]
    fn close(&self, _: &Detach) -> Result<()> {
        let (_, server) = self.1.lock()?.take().context("the server has ended")?;
        TcpStream::connect(self.0)?; // wakes it
        server.join().ok().context("the server panicked")
    }
}

export_agent!(Metrics);
