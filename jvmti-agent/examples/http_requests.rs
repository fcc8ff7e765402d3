//! Logs the path, status and duration of each request to the JDK's `HttpServer`.
//!
//! It hooks the chain of filters and not `HttpHandler+.handle`, since the class of a lambda cannot be woven.
#![forbid(unsafe_code)]
use std::time::Duration;

use jvmti_agent::prelude::*;

#[jvmti_event(methods = "com.sun.net.httpserver.Filter$Chain.doFilter(HttpExchange)", outermost)]
fn handled(event: &MethodExited, exchange: Option<&JObject>) -> Result<()> {
    let exchange = event.jvmti().value(exchange)?;
    let status: i32 = exchange.call("getResponseCode", ())?.get()?;
    report(&exchange, &status.to_string(), event.elapsed())
}

#[jvmti_event(methods = "com.sun.net.httpserver.Filter$Chain.doFilter(HttpExchange)", outermost)]
fn failed(event: &MethodUnwound, exchange: Option<&JObject>) -> Result<()> {
    let jvmti = event.jvmti();
    report(&jvmti.value(exchange)?, &jvmti.describe_value(event.exception())?, event.elapsed())
}

fn report(exchange: &JavaValue, outcome: &str, elapsed: Duration) -> Result<()> {
    let method: String = exchange.call("getRequestMethod", ())?.get()?;
    let path: String = exchange.call("getRequestURI", ())?.call("getPath", ())?.get()?;
    println!("{} {path:?} {outcome} in {elapsed:?}", method.escape_debug());
    Ok(())
}

export_agent!(handled, failed);
