//! HotSpot's attach protocol: one request of NUL-terminated words, and one reply, for each connection.

use std::io::{Read, Write};

use anyhow::{Context, Result, ensure};

use super::process::Jvm;
use crate::attach::reply::{MAX_REPLY, Reply};

/// The longest argument in version 1. Newer JVMs also speak version 2, which takes longer ones.
const SHORT: usize = 1024;

/// Starts the JVM's attach listener if need be.
pub(crate) fn request(jvm: &Jvm, command: &str, args: [&[u8]; 3]) -> Result<Reply> {
    let longest = args.iter().map(|arg| arg.len()).max().unwrap_or(0);
    ensure!(
        longest <= SHORT || version(jvm)? >= 2,
        "this JVM takes at most {SHORT} bytes for the options or the library's path, not {longest}"
    );
    exchange(jvm, command, args)
}

/// A JVM that does not know the question speaks version 1. One that does may still answer 1.
fn version(jvm: &Jvm) -> Result<u32> {
    let reply = exchange(jvm, "getversion", [b""; 3])?;
    let version = reply.text.split_whitespace().next().and_then(|version| version.parse().ok());
    Ok(version.filter(|_| reply.is_ok).unwrap_or(1))
}

fn exchange(jvm: &Jvm, command: &str, args: [&[u8]; 3]) -> Result<Reply> {
    let words = [command.as_bytes()].into_iter().chain(args);
    let body: Vec<u8> = words.flat_map(|word| word.iter().copied().chain([0])).collect();
    let is_short = args.iter().all(|arg| arg.len() <= SHORT);
    let head = if is_short { "1\0".to_owned() } else { format!("2\0{}\0", body.len()) };

    let (mut socket, mut reply) = (jvm.connect()?, Vec::new());
    socket.write_all(&[head.as_bytes(), &body].concat()).context("the JVM did not take the request")?;
    socket.take(MAX_REPLY).read_to_end(&mut reply).context("the JVM broke off its reply")?;
    let reply = String::from_utf8_lossy(&reply);
    let (status, text) = reply.split_once('\n').context("the JVM did not reply; it may have ended")?;
    Ok(Reply { is_ok: status == "0", text: text.to_owned() })
}
