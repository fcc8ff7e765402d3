//! What instrumentation asks of a VM.

use jni::objects::{JObject, JThread};

use crate::{EventId, Frame, MethodId, Result};

/// How much of execution can be seen. A higher level serves all that a lower one does, more slowly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Level {
    /// Compiled code runs as it is.
    #[default]
    Nothing,
    /// Methods report their entry, exit and unwinding, and stay compiled.
    Stubs,
    /// Everything runs in the interpreter, which reports every [`Happening`](super::Happening).
    Interpreter,
}

/// A method that is running.
pub trait Activation {
    /// The thread that runs it.
    fn thread(&self) -> &JThread<'_>;

    /// Its `this`, or `None` in a static method or a constructor.
    fn this(&self) -> Result<Option<&JObject<'_>>>;

    /// The method, and the location in it.
    fn frame(&self) -> Result<Frame>;

    /// With [`Happening::Caught`](super::Happening::Caught), where the exception was last thrown, if the VM knows.
    fn throw_frame(&self) -> Option<Frame> {
        None
    }
}

/// The VM behind an [`Instrumentation`](super::Instrumentation).
///
/// Each method is called only when something changes. All but `settle` run under a lock, and must not change the
/// instrumentation. An error undoes the request that caused the call.
#[allow(unused_variables, reason = "the names document the parameters")]
pub trait Backend: Sized + 'static {
    /// What listeners are told a happening belongs to.
    type Call<'a>: Activation;

    /// The highest level that anyone asks for is now `level`.
    fn set_level(&self, level: Level) -> Result<()>;

    /// Runs one method in the interpreter, or lets it be compiled again.
    fn set_deoptimized(&self, method: MethodId, is_deoptimized: bool) -> Result<()>;

    /// Switches allocation to the entry points that report it, or back.
    fn set_allocations_instrumented(&self, is_instrumented: bool) -> Result<()>;

    /// A kind has its first listener.
    fn first_listener(&self, kind: EventId) -> Result<()> {
        Ok(())
    }

    /// A kind has lost its last listener.
    fn last_listener(&self, kind: EventId) {}

    /// Switches the interpreter to the handler table that notifies, which it uses exactly while any listener
    /// wants anything.
    fn use_alternative_handlers(&self, is_active: bool) {}

    /// Follows each change of the level, the listeners or the users of allocations, with no lock held: for work that
    /// may run Java.
    ///
    /// An error undoes a rise of the level or a gain of kinds or users, and this is then called again. What was given up
    /// stays given up.
    fn settle(&self) -> Result<()> {
        Ok(())
    }
}
