//! Values that events and functions both have.

use crate::blocks::{Line, Result};

/// A JVMTI version. From 9 on, the major number is the JDK's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    /// 1 up to JDK 8, then the JDK's own number.
    pub major: u16,
    /// 0, 1 or 2 where `major` is 1, and otherwise 0.
    pub minor: u8,
}

impl Version {
    /// The first JDK that has this version.
    pub fn first_jdk(self) -> u16 {
        if self.major == 1 { 5 + u16::from(self.minor) } else { self.major }
    }

    pub(crate) fn parse(line: Line<'_>) -> Result<Self> {
        let (major, minor) = line.value.split_once('.').unwrap_or((line.value, "0"));
        match (major.parse(), minor.parse()) {
            (Ok(major @ 1), Ok(minor @ 0..=2)) | (Ok(major @ 9..), Ok(minor @ 0)) => {
                Ok(Self { major, minor })
            }
            _ => Err(line.at.error(format!("`{}` is not a JVMTI version, such as 1.1 or 21", line.value))),
        }
    }
}

/// A stage of the JVM's life.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// Agents are being loaded.
    OnLoad,
    /// The JVM is starting, and JNI does not work yet.
    Primordial,
    /// JNI works, but the JVM is not fully initialized.
    Start,
    /// The application runs.
    Live,
    /// The JVM has shut down.
    Dead,
}

impl Phase {
    const ALL: [Self; 5] = [Self::OnLoad, Self::Primordial, Self::Start, Self::Live, Self::Dead];

    /// The word for this phase in a spec file.
    pub fn word(self) -> &'static str {
        match self {
            Self::OnLoad => "onload",
            Self::Primordial => "primordial",
            Self::Start => "start",
            Self::Live => "live",
            Self::Dead => "dead",
        }
    }

    /// Reads a list of phases, or `any`.
    pub(crate) fn parse_list(line: Line<'_>) -> Result<Vec<Self>> {
        if line.value == "any" {
            return Ok(Self::ALL.to_vec());
        }
        let choices = Self::ALL.map(|phase| (phase.word(), phase));
        let phases: Vec<_> = line
            .value
            .split_whitespace()
            .map(|value| Line { value, ..line }.choice(&choices))
            .collect::<Result<_>>()?;
        if phases.is_empty() { Err(line.at.error("`phases` names no phase")) } else { Ok(phases) }
    }
}

/// Turns `VMObjectAlloc` into `vm_object_alloc`.
pub fn snake_case(name: &str) -> String {
    let chars: Vec<char> = name.chars().collect();
    let mut snake = String::new();
    for (i, c) in chars.iter().enumerate() {
        let starts_word = i > 0
            && c.is_ascii_uppercase()
            && (chars[i - 1].is_ascii_lowercase() || chars.get(i + 1).is_some_and(char::is_ascii_lowercase));
        if starts_word {
            snake.push('_');
        }
        snake.push(c.to_ascii_lowercase());
    }
    snake
}
