//! An OTLP receiver on the loopback address.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::common::v1::KeyValue;
use opentelemetry_proto::tonic::common::v1::any_value::Value;
use opentelemetry_proto::tonic::trace::v1::Span;
use prost::Message;

/// What it does once it has read a request.
#[derive(Clone, Debug)]
pub(crate) enum Reply {
    /// The status and any headers, and the body.
    With(&'static str, Vec<u8>),
    HangUp,
    Never,
}

pub(crate) const OK: Reply = Reply::With("200 OK", Vec::new());

pub(crate) struct Collector {
    pub(crate) address: SocketAddr,
    requests: Receiver<Request>,
}

pub(crate) struct Request {
    /// The request line and the headers.
    pub(crate) head: String,
    pub(crate) resource: Vec<KeyValue>,
    pub(crate) spans: Vec<Span>,
}

impl Collector {
    /// It gives the replies in turn, and then keeps to the last. `wrap` may add TLS.
    pub(crate) fn start<S: Read + Write>(
        replies: &[Reply],
        wrap: impl Fn(TcpStream) -> S + Send + 'static,
    ) -> Self {
        let (listener, (sender, requests)) = (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
        let (address, last) = (listener.local_addr().unwrap(), replies.last().unwrap().clone());
        let mut replies = Vec::from(replies).into_iter().chain(std::iter::repeat(last));
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                // A JVM may exit in the middle of a request.
                let _ = serve(&mut BufReader::new(wrap(stream)), &mut replies, &sender);
            }
        });
        Self { address, requests }
    }

    pub(crate) fn next(&self) -> Request {
        self.requests.recv_timeout(Duration::from_secs(60)).expect("a request")
    }

    /// Waits for so many spans.
    pub(crate) fn spans(&self, count: usize) -> Vec<Span> {
        let mut spans = Vec::new();
        while spans.len() < count {
            spans.extend(self.next().spans);
        }
        spans
    }
}

fn serve(
    stream: &mut BufReader<impl Read + Write>,
    replies: &mut impl Iterator<Item = Reply>,
    requests: &Sender<Request>,
) -> io::Result<()> {
    loop {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            if stream.read_line(&mut head)? == 0 {
                return Ok(());
            }
        }
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
        let mut body = vec![0; length.parse().unwrap()];
        stream.read_exact(&mut body)?;
        let mut sent = ExportTraceServiceRequest::decode(&*body).unwrap().resource_spans.remove(0);
        let (resource, spans) = (sent.resource.unwrap().attributes, sent.scope_spans.remove(0).spans);
        requests.send(Request { head, resource, spans }).map_err(io::Error::other)?;
        match replies.next().unwrap() {
            Reply::With(status, body) => {
                let head = format!("HTTP/1.1 {status}\r\ncontent-length: {}\r\n\r\n", body.len());
                stream.get_mut().write_all(&[head.into_bytes(), body].concat())?;
            }
            Reply::HangUp => return Ok(()),
            Reply::Never => return io::copy(stream, &mut io::sink()).map(drop),
        }
    }
}

pub(crate) fn attribute<'a>(attributes: &'a [KeyValue], key: &str) -> Option<&'a str> {
    match attributes.iter().find(|attribute| attribute.key == key)?.value.as_ref()?.value.as_ref()? {
        Value::StringValue(text) => Some(text),
        _ => None,
    }
}

/// Each trace by its start, with its thread, as in `main after(leaf)`. Fails unless each parent is there, has the same
/// trace and encloses its children, and no two roots share a trace.
pub(crate) fn trees(spans: &[Span]) -> Vec<String> {
    fn tree(span: &Span, children: &mut HashMap<&[u8], Vec<&Span>>) -> String {
        let name = span.name.rsplit('.').next().unwrap();
        let Some(inner) = children.remove(&*span.span_id) else { return name.to_owned() };
        let inner = inner.into_iter().map(|child| {
            let is_inside = span.start_time_unix_nano <= child.start_time_unix_nano
                && child.end_time_unix_nano <= span.end_time_unix_nano;
            assert!(is_inside && child.trace_id == span.trace_id, "{child:?} in {span:?}");
            tree(child, children)
        });
        format!("{name}({})", inner.collect::<Vec<_>>().join(" "))
    }
    let (mut sorted, mut children) = (Vec::from_iter(spans), HashMap::<_, Vec<_>>::new());
    sorted.sort_by_key(|span| span.start_time_unix_nano);
    sorted.into_iter().for_each(|span| children.entry(&*span.parent_span_id).or_default().push(span));
    let roots = children.remove(&[][..]).unwrap_or_default();
    let traces: std::collections::HashSet<_> = roots.iter().map(|root| &root.trace_id).collect();
    assert_eq!(traces.len(), roots.len());
    let describe = |root: &Span| {
        format!("{} {}", attribute(&root.attributes, "thread.name").unwrap(), tree(root, &mut children))
    };
    let trees = roots.into_iter().map(describe).collect();
    assert!(children.is_empty(), "without a parent: {children:?}");
    trees
}
