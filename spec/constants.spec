# Capabilities and error codes.
#
# capability BIT can_xxx    BIT is its position in jvmtiCapabilities, from 0.
#     doc TEXT              What it lets an agent do.
#     since VERSION         The first JVMTI version that has it.
#     on-attach yes|no      Whether HotSpot grants it to an agent that attaches to a running JVM.
#     solo yes|no           Whether HotSpot grants it to one environment at a time.
#
# error NUMBER NAME         NAME lacks the prefix JVMTI_ERROR_.
#     doc TEXT              Words that fit in an error message: lower case, no full stop.
#     since VERSION         Left out for 1.0.

capability 0 can_tag_objects
    doc Attach a number to an object, and walk the heap.
    since 1.0
    on-attach yes
    solo no

capability 1 can_generate_field_modification_events
    doc Be told when a watched field is written.
    since 1.0
    on-attach no
    solo yes

capability 2 can_generate_field_access_events
    doc Be told when a watched field is read.
    since 1.0
    on-attach no
    solo yes

capability 3 can_get_bytecodes
    doc Read the bytecode of a method.
    since 1.0
    on-attach yes
    solo no

capability 4 can_get_synthetic_attribute
    doc Ask whether the compiler made up a field or a method.
    since 1.0
    on-attach yes
    solo no

capability 5 can_get_owned_monitor_info
    doc List the monitors that a thread holds.
    since 1.0
    on-attach no
    solo no

capability 6 can_get_current_contended_monitor
    doc Find the monitor that a thread is waiting for.
    since 1.0
    on-attach no
    solo no

capability 7 can_get_monitor_info
    doc Find who holds an object's monitor and who waits for it.
    since 1.0
    on-attach yes
    solo no

capability 8 can_pop_frame
    doc Discard the top frame of a thread.
    since 1.0
    on-attach no
    solo no

capability 9 can_redefine_classes
    doc Replace the code of a loaded class.
    since 1.0
    on-attach yes
    solo no

capability 10 can_signal_thread
    doc Interrupt a thread, or throw an exception in it.
    since 1.0
    on-attach yes
    solo no

capability 11 can_get_source_file_name
    doc Read the name of a class's source file.
    since 1.0
    on-attach yes
    solo no

capability 12 can_get_line_numbers
    doc Map bytecode positions to source lines.
    since 1.0
    on-attach yes
    solo no

capability 13 can_get_source_debug_extension
    doc Read the SourceDebugExtension attribute of a class.
    since 1.0
    on-attach no
    solo no

capability 14 can_access_local_variables
    doc Read and write the local variables of a frame.
    since 1.0
    on-attach no
    solo no

capability 15 can_maintain_original_method_order
    doc List a class's methods in the order of its class file.
    since 1.0
    on-attach no
    solo no

capability 16 can_generate_single_step_events
    doc Be told of each bytecode that runs.
    since 1.0
    on-attach no
    solo no

capability 17 can_generate_exception_events
    doc Be told when an exception is thrown or caught.
    since 1.0
    on-attach no
    solo no

capability 18 can_generate_frame_pop_events
    doc Be told when a chosen frame ends.
    since 1.0
    on-attach no
    solo no

capability 19 can_generate_breakpoint_events
    doc Set breakpoints, and be told when one is hit.
    since 1.0
    on-attach no
    solo yes

capability 20 can_suspend
    doc Pause threads and let them go on.
    since 1.0
    on-attach yes
    solo yes

capability 21 can_redefine_any_class
    doc Redefine every modifiable class, without exceptions.
    since 1.0
    on-attach yes
    solo no

capability 22 can_get_current_thread_cpu_time
    doc Read the CPU time of the calling thread.
    since 1.0
    on-attach yes
    solo no

capability 23 can_get_thread_cpu_time
    doc Read the CPU time of any thread.
    since 1.0
    on-attach yes
    solo no

capability 24 can_generate_method_entry_events
    doc Be told when a method is called.
    since 1.0
    on-attach no
    solo no

capability 25 can_generate_method_exit_events
    doc Be told when a method ends.
    since 1.0
    on-attach no
    solo no

capability 26 can_generate_all_class_hook_events
    doc See the bytes of every class that loads, without exceptions.
    since 1.0
    on-attach yes
    solo no

capability 27 can_generate_compiled_method_load_events
    doc Be told when compiled code for a method comes or goes.
    since 1.0
    on-attach yes
    solo no

capability 28 can_generate_monitor_events
    doc Be told of waits on monitors and of contention for them.
    since 1.0
    on-attach yes
    solo no

capability 29 can_generate_vm_object_alloc_events
    doc Be told of objects that the JVM allocates outside bytecode.
    since 1.0
    on-attach yes
    solo no

capability 30 can_generate_native_method_bind_events
    doc Be told when a native method is linked, and redirect it.
    since 1.0
    on-attach yes
    solo no

capability 31 can_generate_garbage_collection_events
    doc Be told when a pause for garbage collection begins and ends.
    since 1.0
    on-attach yes
    solo no

capability 32 can_generate_object_free_events
    doc Be told when a tagged object has been collected.
    since 1.0
    on-attach yes
    solo no

capability 33 can_force_early_return
    doc Make a method return before it reaches its end.
    since 1.1
    on-attach no
    solo no

capability 34 can_get_owned_monitor_stack_depth_info
    doc List the monitors that a thread holds, each with the frame that took it.
    since 1.1
    on-attach no
    solo no

capability 35 can_get_constant_pool
    doc Read the constant pool of a class.
    since 1.1
    on-attach yes
    solo no

capability 36 can_set_native_method_prefix
    doc Have native methods linked under a prefixed name, so that they can be wrapped.
    since 1.1
    on-attach yes
    solo no

capability 37 can_retransform_classes
    doc Pass loaded classes through the class file hook again.
    since 1.1
    on-attach yes
    solo no

capability 38 can_retransform_any_class
    doc Retransform every modifiable class, without exceptions.
    since 1.1
    on-attach yes
    solo no

capability 39 can_generate_resource_exhaustion_heap_events
    doc Be told when the Java heap runs out.
    since 1.1
    on-attach yes
    solo no

capability 40 can_generate_resource_exhaustion_threads_events
    doc Be told when the JVM cannot start another thread.
    since 1.1
    on-attach yes
    solo no

capability 41 can_generate_early_vmstart
    doc Have the start phase begin as early as it can.
    since 9
    on-attach no
    solo no

capability 42 can_generate_early_class_hook_events
    doc See the bytes of classes that load in the primordial phase.
    since 9
    on-attach no
    solo no

capability 43 can_generate_sampled_object_alloc_events
    doc Be told of a sample of all allocations.
    since 11
    on-attach yes
    solo yes

capability 44 can_support_virtual_threads
    doc Be told when virtual threads start and end, and suspend them all at once.
    since 21
    on-attach yes
    solo no

error 0 NONE
    doc the call succeeded

error 10 INVALID_THREAD
    doc the reference is not a thread that this function accepts

error 11 INVALID_THREAD_GROUP
    doc the reference is not a thread group

error 12 INVALID_PRIORITY
    doc the thread priority is out of range

error 13 THREAD_NOT_SUSPENDED
    doc the thread has to be suspended first

error 14 THREAD_SUSPENDED
    doc the thread is suspended already

error 15 THREAD_NOT_ALIVE
    doc the thread has ended or has yet to start

error 20 INVALID_OBJECT
    doc the object reference is null or no longer valid

error 21 INVALID_CLASS
    doc the reference is not a class

error 22 CLASS_NOT_PREPARED
    doc the class is loaded but not yet linked

error 23 INVALID_METHODID
    doc the method id is null or its class was unloaded

error 24 INVALID_LOCATION
    doc the method has no bytecode at that position

error 25 INVALID_FIELDID
    doc the field id does not name a field of that class

error 26 INVALID_MODULE
    doc the reference is not a module
    since 9

error 31 NO_MORE_FRAMES
    doc the stack is not that deep

error 32 OPAQUE_FRAME
    doc the JVM cannot inspect or change that frame

error 34 TYPE_MISMATCH
    doc the value has another type than the one asked for

error 35 INVALID_SLOT
    doc the frame has no local variable in that slot

error 40 DUPLICATE
    doc the breakpoint, watch or request exists already

error 41 NOT_FOUND
    doc there is no such breakpoint, watch or item

error 50 INVALID_MONITOR
    doc the handle is not a raw monitor

error 51 NOT_MONITOR_OWNER
    doc the calling thread does not hold the raw monitor

error 52 INTERRUPT
    doc an interrupt ended the wait

error 60 INVALID_CLASS_FORMAT
    doc the bytes are not a well-formed class file

error 61 CIRCULAR_CLASS_DEFINITION
    doc the class would be its own ancestor

error 62 FAILS_VERIFICATION
    doc the verifier rejected the new bytecode

error 63 UNSUPPORTED_REDEFINITION_METHOD_ADDED
    doc a redefinition cannot add a method

error 64 UNSUPPORTED_REDEFINITION_SCHEMA_CHANGED
    doc a redefinition cannot add, remove or change a field

error 65 INVALID_TYPESTATE
    doc the thread's state was changed and no longer adds up

error 66 UNSUPPORTED_REDEFINITION_HIERARCHY_CHANGED
    doc a redefinition cannot change the superclass or the interfaces

error 67 UNSUPPORTED_REDEFINITION_METHOD_DELETED
    doc a redefinition cannot remove a method

error 68 UNSUPPORTED_VERSION
    doc this JVM does not accept the class file's version

error 69 NAMES_DONT_MATCH
    doc the new class file is for a class of another name

error 70 UNSUPPORTED_REDEFINITION_CLASS_MODIFIERS_CHANGED
    doc a redefinition cannot change the modifiers of the class

error 71 UNSUPPORTED_REDEFINITION_METHOD_MODIFIERS_CHANGED
    doc a redefinition cannot change the modifiers of a method

error 72 UNSUPPORTED_REDEFINITION_CLASS_ATTRIBUTE_CHANGED
    doc a redefinition cannot change nest, record or permitted-subclass attributes
    since 11

error 73 UNSUPPORTED_OPERATION
    doc the JVM does not offer this operation here, as on a virtual thread
    since 21

error 79 UNMODIFIABLE_CLASS
    doc the JVM does not let this class be changed

error 80 UNMODIFIABLE_MODULE
    doc the JVM does not let this module be changed
    since 9

error 98 NOT_AVAILABLE
    doc the JVM cannot provide this feature now

error 99 MUST_POSSESS_CAPABILITY
    doc the agent has not taken the capability that this needs

error 100 NULL_POINTER
    doc a required pointer is null

error 101 ABSENT_INFORMATION
    doc the class file lacks this information, as when compiled without `-g`

error 102 INVALID_EVENT_TYPE
    doc this JVM does not know the event

error 103 ILLEGAL_ARGUMENT
    doc an argument is out of range

error 104 NATIVE_METHOD
    doc a native method has no such information

error 106 CLASS_LOADER_UNSUPPORTED
    doc the class loader cannot do this

error 110 OUT_OF_MEMORY
    doc the JVM ran out of memory

error 111 ACCESS_DENIED
    doc the JVM has this feature switched off

error 112 WRONG_PHASE
    doc the call is not allowed at this stage of the JVM's life

error 113 INTERNAL
    doc something went wrong inside the JVM

error 115 UNATTACHED_THREAD
    doc the calling thread is not attached to the JVM

error 116 INVALID_ENVIRONMENT
    doc the JVMTI environment was disposed of, or never valid
