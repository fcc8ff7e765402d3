//! The manual's examples, as doctests. A published crate cannot have them, since the pages are outside its folder.
#![cfg(doctest)]

#[doc = include_str!("../../../README.md")]
struct Readme;

#[doc = include_str!("../../../jvmti-agent/README.md")]
struct AgentReadme;

#[doc = include_str!("../../../docs/agents.md")]
struct Agents;

#[doc = include_str!("../../../docs/instrumentation.md")]
struct Instrumentation;

#[doc = include_str!("../../../docs/embedding.md")]
struct Embedding;

#[doc = include_str!("../../../docs/heap.md")]
struct Heap;

#[doc = include_str!("../../../docs/life-cycle.md")]
struct LifeCycle;

#[doc = include_str!("../../../docs/testing.md")]
struct Testing;

#[doc = include_str!("../../../docs/tools.md")]
struct Tools;

#[doc = include_str!("../../../docs/tutorial.md")]
struct Tutorial;
