//! Patterns over methods: `grammar` checks one, and `term` matches it against facts about a class.
#![forbid(unsafe_code)]

mod grammar;
pub(crate) mod parameters;
pub(crate) mod place;
mod term;
#[cfg(test)]
mod tests;
mod words;

use std::time::Duration;

pub(crate) use self::grammar::pattern_fault;
use self::parameters::Wanted;
use self::place::Place;
use self::term::{Term, any, is_type, may_be_in};
use crate::{Error, Result};

/// Which methods a listener is for, and how they are watched.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Methods {
    pattern: Box<str>,
    terms: Vec<Term>,
    pub(crate) min_duration: Duration,
    pub(crate) is_interpreted: bool,
    pub(crate) is_outermost: bool,
    pub(crate) keeps_this: bool,
    /// Only the methods that have this line.
    pub(crate) place: Option<Place>,
    /// Those of the handler. Arguments select the overloads.
    pub(crate) arguments: Vec<Wanted>,
    pub(crate) locals: Vec<Wanted>,
    pub(crate) has_all_arguments: bool,
    pub(crate) has_all_locals: bool,
    pub(crate) changes: bool,
    pub(crate) carries: bool,
    pub(crate) is_once: bool,
}

/// What is known of a class. Types are named as in `java.util.Map$Entry`.
#[derive(Clone, Debug, Default)]
pub(crate) struct ClassFacts {
    pub(crate) name: String,
    pub(crate) supertypes: Vec<String>,
    /// A class file names only the direct ones.
    pub(crate) has_all_supertypes: bool,
    pub(crate) annotations: Vec<String>,
    /// `None` if it was not read, and empty if the class has none.
    pub(crate) source_file: Option<String>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct MethodFacts<'a> {
    pub(crate) name: &'a str,
    pub(crate) descriptor: &'a str,
    pub(crate) annotations: &'a [String],
    /// Empty if they were not read.
    pub(crate) lines: &'a [u16],
}

impl ClassFacts {
    pub(crate) fn named(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }
}

impl Methods {
    /// The methods that `pattern` selects. It has at most 1,024 bytes.
    ///
    /// | Pattern | Selects |
    /// |---|---|
    /// | `com.acme.*.handle*` | By `package.Class.method`, where `*` is any text, dots included |
    /// | `java.util.ArrayList#add`, `ArrayList::add`, `java.util.ArrayList` | That method, or the whole class |
    /// | `java.sql.Statement+.execute*` | In that type and its subtypes |
    /// | `Shop.price(String, int)`, `*.execute*(String, ..)` | By parameters |
    /// | `@jakarta.ws.rs.GET`, `@Timed com.acme.*` | By an annotation of the method or its class |
    /// | `com.acme.*\|org.h2.*\|!*.get*` | Several, less exclusions |
    ///
    /// A nested class is `Outer$Inner`, and a constructor is `<init>`.
    ///
    /// - A type's simple name fits any package. Only the plain `Shop.price`, with nothing else in its term, is a full
    ///   name.
    /// - A plain `*.set*` is any text, so it also takes in the package `settings`. In a term with `!`, `@` or
    ///   parameters, a lowercase name after `*.` is the method's. `*#set*` says so anywhere. `Shop::new` is a
    ///   constructor too.
    /// - An exclusion holds wherever it stands in the pattern.
    /// - A method belongs to the class that declares it. One that a subtype inherits from outside the hierarchy is
    ///   not selected, and annotations are not inherited. Bridge methods are never selected.
    /// - The JVM keeps only annotations with `RUNTIME` retention. Others are seen only in classes that are loaded
    ///   after the selection, and not at the interpreter level.
    ///
    /// # Subtypes
    ///
    /// The load hook comes before a class's supertypes are loaded, and no class is loaded to find them out. Where
    /// they are not known yet, the methods that fit the rest of the pattern are woven in case, so the first call is
    /// not missed. A class that turns out to be no subtype reaches no handler, and gets its own code back within
    /// about a second. So name the methods: `Runnable+.run` has few such classes, and `Runnable+` has many.
    pub fn matching(pattern: &str) -> Result<Self> {
        let terms = match pattern_fault(pattern) {
            Some(fault) => Err(fault),
            None => pattern.split('|').map(|term| grammar::parts(term).map(Term::new)).collect(),
        };
        let terms = terms.map_err(|fault| {
            let start: String = pattern.chars().take(80).collect();
            Error::msg(format_args!("bad pattern `{}`: {fault}", start.escape_debug()))
        })?;
        let pattern = pattern.into();
        Ok(Self {
            pattern,
            terms,
            min_duration: Duration::ZERO,
            is_interpreted: false,
            is_outermost: false,
            keeps_this: false,
            place: None,
            arguments: Vec::new(),
            locals: Vec::new(),
            has_all_arguments: false,
            has_all_locals: false,
            changes: false,
            carries: false,
            is_once: false,
        })
    }

    /// One line, such as `Shop.java:9` or `com/acme/Shop.java:9`, in whichever classes and lambdas have code from it.
    /// For another event than `LineReached`, it selects the methods that have the line.
    ///
    /// A statement over several lines reaches each of them once. The head of a loop is reached in each round, unless
    /// the whole `for` is on one line.
    ///
    /// A handler's local that is missing, or is of another kind, is reported, and the handler is not called there.
    /// The verifier's view of a local counts where the class's table disagrees, and a reference's class is checked
    /// when it arrives. In a method with a subroutine, which only class files before Java 7 can have, a line has just
    /// the parameters that are never assigned.
    pub fn at_line(line: &str) -> Result<Self> {
        Ok(Self { pattern: line.trim().into(), ..Self::matching("*")?.only_at(line)? })
    }

    pub(crate) fn only_at(self, line: &str) -> Result<Self> {
        let place = Place::parse(line).map_err(|fault| {
            let start: String = line.chars().take(80).collect();
            Error::msg(format_args!("bad line `{}`: {fault}", start.escape_debug()))
        })?;
        Ok(Self { place: Some(place), ..self })
    }

    /// Leaves out the exits and unwinds of shorter calls, which then never leave Java. Entries are not affected.
    #[must_use]
    pub fn min_duration(self, min_duration: Duration) -> Self {
        Self { min_duration, ..self }
    }

    /// Keeps each call's `this` for `MethodExited` and `MethodUnwound`, so that it cannot be collected before the call
    /// ends. A `#[jvmti_event]` that calls `this()` in its own body asks for this by itself.
    ///
    /// It is not the default, because keeping `this` can stop a lazy sequence from being collected.
    #[must_use]
    pub fn with_this(self) -> Self {
        Self { keeps_this: true, ..self }
    }

    /// Passes all arguments, for `arguments()`. A `#[jvmti_event]` that calls that in its own body asks by itself.
    #[must_use]
    pub fn with_arguments(self) -> Self {
        Self { has_all_arguments: true, ..self }
    }

    /// Passes all locals, for `LineReached::locals`. A `#[jvmti_event]` that calls that in its own body asks by itself.
    #[must_use]
    pub fn with_locals(self) -> Self {
        Self { has_all_locals: true, ..self }
    }

    /// Lets the handler change calls, as `changes` in the attribute does.
    ///
    /// - A value must have the declared type, as the method's class loader sees it. A wrong one is an error.
    /// - An entry comes before the method's first instruction, and an end after its `finally` blocks. A
    ///   `synchronized` method holds its lock at both, and releases it as always.
    /// - All handlers of an event see the call as it came, and the last change wins. A call that its entry ends has
    ///   its `MethodExited` or `MethodUnwound` at once.
    /// - A constructor cannot be skipped, and its exception cannot become a result.
    /// - `throw_new` needs a constructor that takes a message. It can throw a checked exception that the method does
    ///   not declare.
    /// - The JVM trusts the JDK's code with raw memory. So only the methods of its API, and those that override its
    ///   public ones, can be changed, and only where the application is their direct caller. Each of them can be made
    ///   to throw at its entry. `java.lang.invoke` and `java.lang.foreign` are never changed.
    /// - A new value is checked and copied as an argument of [`JavaValue::call`](crate::JavaValue::call) is, unless it
    ///   is one of the call's own arguments.
    /// - A change reaches the method as an exception of the probe class, which a debugger may show, and takes some
    ///   microseconds.
    #[must_use]
    pub fn with_changes(self) -> Self {
        Self { changes: true, ..self }
    }

    /// Allows `carry` and `carried`. A `#[jvmti_event]` that calls one of them in its own body asks by itself.
    #[must_use]
    pub fn with_carry(self) -> Self {
        Self { carries: true, ..self }
    }

    /// Reports only the first `LineReached` of each line in each method. From then on it stays in Java.
    #[must_use]
    pub fn once(self) -> Self {
        Self { is_once: true, ..self }
    }

    /// Asks for the interpreter level, which changes no bytecode and slows the whole program.
    #[must_use]
    pub fn interpreted(self) -> Self {
        Self { is_interpreted: true, ..self }
    }

    /// Leaves out each call that runs inside another selected call of the same thread.
    ///
    /// With a minimum duration of a millisecond or more, shorter calls stay in Java, and the end of a longer one looks
    /// down its stack. Otherwise, and for `MethodEntered`, every selected call leaves Java when it begins and ends.
    ///
    /// A call that was running before the selection hides nothing. Where the stack is looked at, nor does one whose
    /// method was woven anew while it ran.
    #[must_use]
    pub fn outermost(self) -> Self {
        Self { is_outermost: true, ..self }
    }

    /// The pattern.
    pub fn pattern(&self) -> &str {
        &self.pattern
    }

    /// `None` if it depends on supertypes that are not known.
    pub(crate) fn matches(&self, class: &ClassFacts, method: MethodFacts<'_>) -> Option<bool> {
        let by = |is_exclusion| any(self.terms(is_exclusion).map(|term| term.matches(class, method)));
        let lacks = |place: &Place| !method.lines.contains(&place.line) || !place.may_be_in(class);
        match by(false) {
            Some(false) => Some(false),
            _ if self.place.as_ref().is_some_and(lacks)
                || !parameters::lead(&self.arguments, method.descriptor) =>
            {
                Some(false)
            }
            is_selected => match by(true) {
                Some(true) => Some(false),
                is_excluded => is_excluded.and(is_selected),
            },
        }
    }

    /// Whether a method of this name, or else of any, could match, whatever its parameters and the annotations.
    pub(crate) fn may_match(&self, class: &ClassFacts, method: Option<&str>) -> bool {
        self.terms(false).any(|term| term.matches_names(class, method) != Some(false))
            && self.place.as_ref().is_none_or(|place| place.may_be_in(class))
    }

    /// As [`may_match`](Self::may_match) for any method, and the class file has the words that it would take.
    pub(crate) fn may_match_file(&self, class: &ClassFacts, file: &[u8]) -> bool {
        self.terms(false).any(|term| term.may_match_file(class, file))
    }

    /// Whether a method could match in a class that has no other annotations than these, wherever they stand.
    pub(crate) fn may_match_with(&self, annotations: &[String]) -> bool {
        self.terms(false).any(|term| term.is_annotated(annotations.iter()))
    }

    /// Whether it could select in a package that starts so, given that no class there has a supertype outside `family`.
    pub(crate) fn may_match_in(&self, package: &str, family: &[&str]) -> bool {
        self.terms(false).any(|term| term.may_name(package)) || self.may_have_root_in(family)
    }

    pub(crate) fn has_annotations(&self) -> bool {
        self.terms.iter().any(|term| !term.annotations.is_empty())
    }

    pub(crate) fn names_annotation(&self, name: &str) -> bool {
        self.terms.iter().flat_map(|term| &term.annotations).any(|pattern| is_type(pattern, name))
    }

    /// A root is a type whose subtypes it asks for.
    pub(crate) fn has_roots(&self) -> bool {
        self.terms.iter().flat_map(Term::roots).next().is_some()
    }

    pub(crate) fn is_root(&self, class: &str) -> bool {
        self.terms.iter().flat_map(Term::roots).any(|root| is_type(root, class))
    }

    pub(crate) fn may_have_root_in(&self, packages: &[&str]) -> bool {
        self.terms
            .iter()
            .flat_map(Term::roots)
            .any(|root| packages.iter().any(|package| may_be_in(root, package)))
    }

    fn terms(&self, is_exclusion: bool) -> impl Iterator<Item = &Term> {
        self.terms.iter().filter(move |term| term.is_exclusion == is_exclusion)
    }
}
