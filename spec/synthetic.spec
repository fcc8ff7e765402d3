# The events that jvmti-agent raises itself. The JVM knows nothing of them, and they have no slot.
#
# event NUMBER Name    Numbers ascend from 32, and stay below those of the extensions in events.spec.
#   doc         What happened.
#   phases      When it arrives.
#   calls       What a handler may call: jni or no-jni.
#   happening   For an event of instrumentation, the variant of `Happening` that it is made from.
#   parameters  What a handler may take after the event: arguments, by place, or locals, by name.

event 32 VmLive
    doc         The JVM is live: once, at `VmInit` or at the end of an attach, whichever way the agent came.
    phases      live
    calls       jni

event 33 Reattach
    doc         The library was attached again while the agent was running, which lets a tool take commands.
    phases      live
    calls       jni

event 34 AgentUnload
    doc         The last event: after `VmDeath`, when the JVM is dead, or after `Detach`. Other handlers may still be running.
    phases      live dead
    calls       no-jni

event 35 MethodEntered
    doc         A selected method was entered. The method stays compiled.
    phases      live
    calls       jni
    happening   Entered
    parameters  arguments

event 36 MethodExited
    doc         A selected method returns. The method stays compiled.
    phases      live
    calls       jni
    happening   Exited
    parameters  arguments

event 37 MethodUnwound
    doc         An exception ends a selected method. The method stays compiled.
    phases      live
    calls       jni
    happening   Unwound
    parameters  arguments

event 38 LocationMoved
    doc         A selected method is about to run an instruction. Only the selected methods are interpreted.
    phases      live
    calls       jni
    happening   Moved

event 39 FieldRead
    doc         A selected method reads a field. The whole program is interpreted.
    phases      live
    calls       jni
    happening   FieldRead

event 40 FieldWritten
    doc         A selected method writes a field. The whole program is interpreted.
    phases      live
    calls       jni
    happening   FieldWritten

event 41 ExceptionCaught
    doc         A selected method caught an exception. The whole program is interpreted.
    phases      live
    calls       jni
    happening   Caught

event 42 Detach
    doc         The agent is being detached from a JVM that goes on. Its other handlers are off.
    phases      live
    calls       jni

event 43 LineReached
    doc         A selected line is about to run. Its method stays compiled.
    phases      live
    calls       jni
    happening   Line
    parameters  locals

event 44 ProcessExit
    doc         The process exits although the JVM has not ended, so no `VmDeath` or `AgentUnload` comes. Only on Unix.
    phases      live
    calls       no-jni

event 45 StackSampled
    doc         A thread's stack at one moment of its CPU or wall time. It comes later, on a thread of the agent's.
    phases      live
    calls       jni
