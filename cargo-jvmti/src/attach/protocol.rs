//! HotSpot's attach protocol: one request of NUL-terminated words, and one reply, for each connection.

use std::io::{Read, Write};

use anyhow::{Context, Result, ensure};

use super::process::Jvm;

/// The longest argument in version 1. Newer JVMs also speak version 2, which takes longer ones.
const SHORT: usize = 1024;

pub(super) struct Reply {
    pub(super) is_ok: bool,
    pub(super) text: String,
}

pub(super) fn request(jvm: &Jvm, command: &str, args: [&[u8]; 3]) -> Result<Reply> {
    let words = [command.as_bytes()].into_iter().chain(args);
    let body: Vec<u8> = words.flat_map(|word| word.iter().copied().chain([0])).collect();
    let longest = args.iter().map(|arg| arg.len()).max().unwrap_or(0);
    let head = if longest <= SHORT {
        "1\0".to_owned()
    } else {
        ensure!(
            request(jvm, "getversion", [b""; 3])?.is_ok,
            "this JVM takes at most {SHORT} bytes for the options or the library's path, not {longest}"
        );
        format!("2\0{}\0", body.len())
    };

    let (mut socket, mut reply) = (jvm.connect()?, Vec::new());
    socket.write_all(&[head.as_bytes(), &body].concat()).context("the JVM did not take the request")?;
    socket.read_to_end(&mut reply).context("the JVM broke off its reply")?;
    let reply = String::from_utf8_lossy(&reply);
    let (status, text) = reply.split_once('\n').context("the JVM did not reply; it may have ended")?;
    Ok(Reply { is_ok: status == "0", text: text.to_owned() })
}
