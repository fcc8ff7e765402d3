# Every JVMTI event. The event types, the callback table, dispatch and the trampolines come from here.
#
# event NUMBER Name    The slot in the callback table is NUMBER - 50.
#   doc         What happened.
#   since       The first JVMTI version that has the event.
#   capability  What an agent needs in order to get it. Left out if nothing.
#   also-takes  Capabilities that a handler takes too, although the event can be enabled without them.
#   widened-by  Capabilities that make the JVM send it earlier or more often. Never taken automatically.
#   phases      When it is specified to arrive.
#   per-thread  Whether it can be enabled for one thread: yes, no, or not-on-hotspot.
#   calls       What a handler may call: jni (everything), no-jni, or restricted.
#   re-entry    Whether an agent gets the events that its own JNI calls cause: delivered or suppressed.
#   may-throw   yes, if the JVM survives a handler that throws into the application.
#   traits      What an agent's run time must know of it:
#                 returns-to-frame  the JVM runs no Java between it and the innermost frame's next instruction
#                 ends-frame        it is sent while a frame is being left
#                 resends-stop      it must not return with an exception, so a stop is sent again afterwards
#                 drops-stop        likewise, but the thread or the JVM begins or ends, so a stop is dropped
#                 needs-mounts      turned on late, it misses parked virtual threads unless mounts are on too
#                 replayable        what it was sent for can be listed later
#   param       name | C type | flags | doc, for each parameter after the jvmtiEnv*. The flags:
#                 nullable   may be null; without it, an event with a null reference or string is dropped
#                 len=NAME   a slice, whose length is the parameter NAME
#                 out        written by the handler, through a setter
#                 as=TYPE    shown as a more exact Rust type
#                 if=NAME    has a meaning only when the parameter NAME is not null
#                 on-stack   a method that has a frame on the current thread
#                 custom     its accessor is written by hand
#                 hidden     has no accessor of its own
#
# reserved NUMBER      A slot that no event uses.
#
# extension NUMBER Name   A vendor's event, which has no slot. It has the keys of an event, and these:
#   id          The id that the JVM lists it under. NUMBER only names it here: the JVM is asked for its own.
#   param       Not of the types char, jvalue and void*, and neither a slice nor `out`.
#   older       The C types, with commas between, that an older JVM passes instead. They reach handlers as nulls.

extension 47 VirtualThreadUnmount
    doc         A virtual thread is about to leave its carrier. Its `with_jni` is an error: Java must not run then.
    id          com.sun.hotspot.events.VirtualThreadUnmount
    since       21
    phases      live
    per-thread  yes
    calls       jni
    re-entry    suppressed
    traits      resends-stop
    param       jni_env | JNIEnv*
    param       thread  | jthread | | The virtual thread.

extension 48 VirtualThreadMount
    doc         A virtual thread has begun to run on a carrier.
    id          com.sun.hotspot.events.VirtualThreadMount
    since       21
    phases      live
    per-thread  yes
    calls       jni
    re-entry    suppressed
    traits      resends-stop
    param       jni_env | JNIEnv*
    param       thread  | jthread | | The virtual thread.

extension 49 ClassUnload
    doc         A class was unloaded.
    id          com.sun.hotspot.events.ClassUnload
    older       JNIEnv*, jthread, jclass
    since       1.0
    phases      live
    per-thread  no
    calls       restricted
    re-entry    delivered
    param       jni_env | JNIEnv*     | nullable
    param       name    | const char* | nullable | The name as in `java/util/List`. JDK 8 gives none.

event 50 VMInit
    doc         The JVM is ready and about to run the application. An agent that attaches later never gets it.
    since       1.0
    phases      live
    per-thread  no
    calls       jni
    re-entry    delivered
    traits      drops-stop
    param       jni_env | JNIEnv*
    param       thread  | jthread |  | The main thread.

event 51 VMDeath
    doc         The JVM is shutting down. Other threads may still be running handlers.
    since       1.0
    phases      live
    per-thread  no
    calls       jni
    re-entry    delivered
    traits      drops-stop
    param       jni_env | JNIEnv*

event 52 ThreadStart
    doc         A platform thread is about to run its first method.
    since       1.0
    phases      start live
    per-thread  no
    calls       jni
    re-entry    delivered
    traits      replayable
    param       jni_env | JNIEnv*
    param       thread  | jthread |  | The new thread, which is the current one.

event 53 ThreadEnd
    doc         A platform thread has run its last method.
    since       1.0
    phases      start live
    per-thread  yes
    calls       jni
    re-entry    delivered
    traits      drops-stop
    param       jni_env | JNIEnv*
    param       thread  | jthread |  | The ending thread, which is the current one.

event 54 ClassFileLoadHook
    doc         The JVM has the bytes of a class and has not parsed them yet. A handler may replace them.
    since       1.0
    widened-by  can_generate_all_class_hook_events can_generate_early_class_hook_events can_retransform_classes
    phases      primordial start live
    per-thread  not-on-hotspot
    calls       jni
    re-entry    delivered
    traits      resends-stop
    param       jni_env               | JNIEnv*              | nullable
    param       class_being_redefined | jclass               | nullable                  | The class, if it is being redefined or retransformed and not loaded.
    param       loader                | jobject              | nullable as=JClassLoader  | The defining loader, or `None` for the bootstrap loader.
    param       name                  | const char*          | nullable                  | The name as in `java/util/List`, or `None` if the loader gave none.
    param       protection_domain     | jobject              | nullable                  | The protection domain of the class.
    param       class_data_len        | jint
    param       class_data            | const unsigned char* | len=class_data_len custom
    param       new_class_data_len    | jint*                | out
    param       new_class_data        | unsigned char**      | out

event 55 ClassLoad
    doc         A class was loaded. Its methods and fields are not available yet. HotSpot may send it again for each loader that asks for the class; `ClassPrepare` comes once.
    since       1.0
    phases      start live
    per-thread  yes
    calls       jni
    re-entry    delivered
    traits      replayable resends-stop
    param       jni_env | JNIEnv*
    param       thread  | jthread | nullable | The current thread, or `None` early in start-up.
    param       class   | jclass  |          | The class.

event 56 ClassPrepare
    doc         A class has its methods and fields, and none of its code has run.
    since       1.0
    phases      start live
    per-thread  yes
    calls       jni
    re-entry    delivered
    traits      replayable resends-stop
    param       jni_env | JNIEnv*
    param       thread  | jthread | nullable | The current thread, or `None` early in start-up.
    param       class   | jclass  |          | The class.

event 57 VMStart
    doc         JNI has begun to work, although the JVM is not fully initialized.
    since       1.0
    widened-by  can_generate_early_vmstart
    phases      start live
    per-thread  no
    calls       jni
    re-entry    delivered
    param       jni_env | JNIEnv*

event 58 Exception
    doc         Java code has met a newly thrown exception.
    since       1.0
    capability  can_generate_exception_events
    phases      live
    per-thread  yes
    calls       jni
    re-entry    suppressed
    traits      resends-stop
    param       jni_env        | JNIEnv*
    param       thread         | jthread   |                   | The thread that raised the event.
    param       method         | jmethodID | on-stack          | The method that is running.
    param       location       | jlocation |                   | The bytecode index in that method.
    param       exception      | jobject   | as=JThrowable     | The exception.
    param       catch_method   | jmethodID | nullable on-stack | The method that will catch it, or `None` if no Java method will.
    param       catch_location | jlocation | if=catch_method   | The bytecode index of the catch block.

event 59 ExceptionCatch
    doc         An exception was caught.
    since       1.0
    capability  can_generate_exception_events
    phases      live
    per-thread  yes
    calls       jni
    re-entry    suppressed
    param       jni_env   | JNIEnv*
    param       thread    | jthread   |                        | The thread that raised the event.
    param       method    | jmethodID | on-stack               | The method that caught it.
    param       location  | jlocation |                        | The bytecode index in that method.
    param       exception | jobject   | nullable as=JThrowable | The exception.

event 60 SingleStep
    doc         A thread is about to run one bytecode instruction.
    since       1.0
    capability  can_generate_single_step_events
    phases      live
    per-thread  yes
    calls       jni
    re-entry    suppressed
    traits      returns-to-frame needs-mounts
    param       jni_env  | JNIEnv*
    param       thread   | jthread   |          | The thread that raised the event.
    param       method   | jmethodID | on-stack | The method that is running.
    param       location | jlocation |          | The bytecode index in that method.

event 61 FramePop
    doc         A frame that the agent asked to hear about is being left.
    since       1.0
    capability  can_generate_frame_pop_events
    phases      live
    per-thread  yes
    calls       jni
    re-entry    suppressed
    traits      ends-frame
    param       jni_env                 | JNIEnv*
    param       thread                  | jthread   |          | The thread that raised the event.
    param       method                  | jmethodID | on-stack | The method that is running.
    param       was_popped_by_exception | jboolean  |          | Whether an exception ended the call.

event 62 Breakpoint
    doc         A thread has reached one of the agent's breakpoints.
    since       1.0
    capability  can_generate_breakpoint_events
    phases      live
    per-thread  yes
    calls       jni
    re-entry    suppressed
    traits      returns-to-frame
    param       jni_env  | JNIEnv*
    param       thread   | jthread   |          | The thread that raised the event.
    param       method   | jmethodID | on-stack | The method that is running.
    param       location | jlocation |          | The bytecode index in that method.

event 63 FieldAccess
    doc         A watched field is about to be read.
    since       1.0
    capability  can_generate_field_access_events
    phases      live
    per-thread  yes
    calls       jni
    re-entry    suppressed
    traits      returns-to-frame needs-mounts
    param       jni_env     | JNIEnv*
    param       thread      | jthread   |          | The thread that raised the event.
    param       method      | jmethodID | on-stack | The method that is running.
    param       location    | jlocation |          | The bytecode index in that method.
    param       field_class | jclass    |          | The class that has the field.
    param       object      | jobject   | nullable | The object, or `None` for a static field.
    param       field       | jfieldID  |          | The field.

event 64 FieldModification
    doc         A watched field is about to be written.
    since       1.0
    capability  can_generate_field_modification_events
    phases      live
    per-thread  yes
    calls       jni
    re-entry    suppressed
    traits      returns-to-frame needs-mounts
    param       jni_env        | JNIEnv*
    param       thread         | jthread   |          | The thread that raised the event.
    param       method         | jmethodID | on-stack | The method that is running.
    param       location       | jlocation |          | The bytecode index in that method.
    param       field_class    | jclass    |          | The class that has the field.
    param       object         | jobject   | nullable | The object, or `None` for a static field.
    param       field          | jfieldID  |          | The field.
    param       signature_type | char      | hidden
    param       new_value      | jvalue    | custom

event 65 MethodEntry
    doc         A method was entered. While this is enabled, HotSpot runs the thread in the interpreter.
    since       1.0
    capability  can_generate_method_entry_events
    phases      live
    per-thread  yes
    calls       jni
    re-entry    suppressed
    traits      returns-to-frame needs-mounts
    may-throw   yes
    param       jni_env | JNIEnv*
    param       thread  | jthread   |          | The thread that raised the event.
    param       method  | jmethodID | on-stack | The method that is running.

event 66 MethodExit
    doc         A method is being left. While this is enabled, HotSpot runs the thread in the interpreter.
    since       1.0
    capability  can_generate_method_exit_events
    phases      live
    per-thread  yes
    calls       jni
    re-entry    suppressed
    traits      ends-frame needs-mounts
    may-throw   yes
    param       jni_env                 | JNIEnv*
    param       thread                  | jthread   |          | The thread that raised the event.
    param       method                  | jmethodID | on-stack | The method that is running.
    param       was_popped_by_exception | jboolean  |          | Whether an exception ended the call.
    param       return_value            | jvalue    | custom

event 67 NativeMethodBind
    doc         A native method is being tied to its implementation. A handler may choose another one.
    since       1.0
    capability  can_generate_native_method_bind_events
    phases      primordial start live
    per-thread  not-on-hotspot
    calls       jni
    re-entry    delivered
    param       jni_env     | JNIEnv*   | nullable
    param       thread      | jthread   | nullable | The current thread, or `None` early in start-up.
    param       method      | jmethodID |          | The native method.
    param       address     | void*     | custom
    param       new_address | void**    | out

event 68 CompiledMethodLoad
    doc         The JIT compiler has produced machine code for a method.
    since       1.0
    capability  can_generate_compiled_method_load_events
    phases      start live
    per-thread  no
    calls       no-jni
    re-entry    delivered
    param       method       | jmethodID                   |                         | The compiled method.
    param       code_size    | jint                        | as=usize                | The length of the code in bytes.
    param       code_address | const void*                 |                         | Where the code starts.
    param       map_length   | jint
    param       map          | const jvmtiAddrLocationMap* | nullable len=map_length | The JVM's own table of addresses and bytecode indexes, often empty. `location_ranges` reads it as each JVM means it.
    param       compile_info | const void*                 | nullable hidden

event 69 CompiledMethodUnload
    doc         A method's machine code was discarded, and its address may be used again.
    since       1.0
    capability  can_generate_compiled_method_load_events
    phases      start live
    per-thread  no
    calls       no-jni
    re-entry    delivered
    param       method       | jmethodID   |  | The method. Its class may be gone.
    param       code_address | const void* |  | Where the code started.

event 70 DynamicCodeGenerated
    doc         The JVM has produced machine code for itself, such as the interpreter or a stub.
    since       1.0
    phases      primordial start live
    per-thread  no
    calls       no-jni
    re-entry    delivered
    param       name         | const char* |          | The JVM's name for the code.
    param       code_address | const void* |          | Where the code starts.
    param       code_size    | jint        | as=usize | The length of the code in bytes.

event 71 DataDumpRequest
    doc         The user asked for a dump, with SIGQUIT or Ctrl-Break.
    since       1.0
    phases      live
    per-thread  no
    calls       no-jni
    re-entry    delivered

reserved 72

event 73 MonitorWait
    doc         A thread is about to wait in `Object.wait`.
    since       1.0
    capability  can_generate_monitor_events
    phases      live
    per-thread  yes
    calls       jni
    re-entry    suppressed
    traits      resends-stop
    param       jni_env | JNIEnv*
    param       thread  | jthread |  | The thread that raised the event.
    param       object  | jobject |  | The object whose monitor it is.
    param       timeout | jlong   |  | The time limit in milliseconds, or 0 for none.

event 74 MonitorWaited
    doc         A thread has finished waiting on a monitor.
    since       1.0
    capability  can_generate_monitor_events
    phases      live
    per-thread  yes
    calls       jni
    re-entry    suppressed
    param       jni_env   | JNIEnv*
    param       thread    | jthread  |  | The thread that raised the event.
    param       object    | jobject  |  | The object whose monitor it is.
    param       timed_out | jboolean |  | Whether the time limit ended the wait.

event 75 MonitorContendedEnter
    doc         A thread is about to block on a monitor that another thread holds.
    since       1.0
    capability  can_generate_monitor_events
    phases      live
    per-thread  yes
    calls       jni
    re-entry    suppressed
    traits      resends-stop
    param       jni_env | JNIEnv*
    param       thread  | jthread |  | The thread that raised the event.
    param       object  | jobject |  | The object whose monitor it is.

event 76 MonitorContendedEntered
    doc         A thread has got a monitor that it had to block for.
    since       1.0
    capability  can_generate_monitor_events
    phases      live
    per-thread  yes
    calls       jni
    re-entry    suppressed
    traits      resends-stop
    param       jni_env | JNIEnv*
    param       thread  | jthread |  | The thread that raised the event.
    param       object  | jobject |  | The object whose monitor it is.

reserved 77
reserved 78
reserved 79

event 80 ResourceExhausted
    doc         The JVM has run out of heap, metaspace, threads or another resource. It does not come for an `OutOfMemoryError` that Java code throws, as for direct buffers, nor under `-XX:+ExitOnOutOfMemoryError`.
    since       1.1
    also-takes  can_generate_resource_exhaustion_heap_events can_generate_resource_exhaustion_threads_events
    phases      live
    per-thread  not-on-hotspot
    calls       jni
    re-entry    suppressed
    param       jni_env     | JNIEnv*
    param       flags       | jint        |                 | The raw bits behind `is_heap`, `is_threads` and `throws_out_of_memory`.
    param       reserved    | const void* | nullable hidden
    param       description | const char* |                 | What ran out, in the JVM's words.

event 81 GarbageCollectionStart
    doc         A collection has stopped the application's threads.
    since       1.0
    capability  can_generate_garbage_collection_events
    phases      live
    per-thread  not-on-hotspot
    calls       restricted
    re-entry    delivered

event 82 GarbageCollectionFinish
    doc         A collection is about to let the application's threads go on.
    since       1.0
    capability  can_generate_garbage_collection_events
    phases      live
    per-thread  not-on-hotspot
    calls       restricted
    re-entry    delivered

event 83 ObjectFree
    doc         An object that the agent tagged was collected.
    since       1.0
    capability  can_generate_object_free_events
    phases      live
    per-thread  not-on-hotspot
    calls       restricted
    re-entry    delivered
    param       tag | jlong |  | The tag that the object had.

event 84 VMObjectAlloc
    doc         The JVM allocated an object outside bytecode, for example for reflection. JVMTI leaves out what JNI allocates.
    since       1.0
    capability  can_generate_vm_object_alloc_events
    phases      live
    per-thread  not-on-hotspot
    calls       jni
    re-entry    suppressed
    param       jni_env | JNIEnv*
    param       thread  | jthread | nullable | The allocating thread, or `None` while it is still starting.
    param       object  | jobject |          | The new object. Its constructor has not run.
    param       class   | jclass  |          | The class of the object.
    param       size    | jlong   | as=u64   | The size of the object in bytes.

reserved 85

event 86 SampledObjectAlloc
    doc         An allocation was picked as a sample; by default, about one in every 512 KiB.
    since       11
    capability  can_generate_sampled_object_alloc_events
    phases      live
    per-thread  yes
    calls       jni
    re-entry    suppressed
    param       jni_env | JNIEnv*
    param       thread  | jthread |        | The allocating thread.
    param       object  | jobject |        | The new object. Its constructor has not run.
    param       class   | jclass  |        | The class of the object.
    param       size    | jlong   | as=u64 | The size of the object in bytes.

event 87 VirtualThreadStart
    doc         A virtual thread is about to run its first method.
    since       21
    capability  can_support_virtual_threads
    phases      start live
    per-thread  no
    calls       jni
    re-entry    delivered
    traits      resends-stop
    param       jni_env | JNIEnv*
    param       thread  | jthread |  | The virtual thread.

event 88 VirtualThreadEnd
    doc         A virtual thread has run its last method.
    since       21
    capability  can_support_virtual_threads
    phases      start live
    per-thread  yes
    calls       jni
    re-entry    delivered
    traits      drops-stop
    param       jni_env | JNIEnv*
    param       thread  | jthread |  | The virtual thread.
