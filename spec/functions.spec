# The JVMTI function table. Slots count from 1, and every slot is listed, in order.
#
# function SLOT Name        Takes a jvmtiEnv*, then its parameters, and returns a jvmtiError.
#     since VERSION         The first JVMTI version that has it. An older JVM's slot must not be read.
#     phases PHASE...       When it may be called: onload, primordial, start, live, dead; or `any`.
#     host yes              The host answers it, unless the VM supplies it. Left out if not.
#     capability can_xxx    What the environment must hold. Left out if nothing.
#     also-needs can_xxx    A second capability that it must hold.
#     callback-safe yes     It may be called while the world is stopped. Left out if not.
#     runs-java yes         HotSpot may call a Java method on the caller's thread. Left out if not.
#     reallocates yes       HotSpot may allocate objects that its compiler has removed, while other threads wait.
#     param C-TYPE name | FLAG...
#                           One line per parameter, in order. The host checks and converts it by its flags:
#         out               It receives a result.
#         nullable          It may be null. For a thread that means the current one, and for an array an empty one.
#         null-pointer      Null gives NULL_POINTER, and not the code for an invalid reference of its type.
#         null-items        The array may hold nulls.
#         optional          The string that it receives may be null.
#         unsigned          A negative number is an ILLEGAL_ARGUMENT.
#         len=NAME          It is an array, whose length is the parameter NAME.
#         max=NAME          It is the caller's array, with room for NAME items.
#     variadic yes          The parameters end in `...`.
# reserved SLOT             Holds no function.

reserved 1

function 2 SetEventNotificationMode
    since 1.0
    phases onload live
    host yes
    param jvmtiEventMode mode
    param jvmtiEvent event_type
    param jthread event_thread | nullable
    variadic yes

function 3 GetAllModules
    since 9
    phases live
    param jint* module_count_ptr | out
    param jobject** modules_ptr | out len=module_count_ptr

function 4 GetAllThreads
    since 1.0
    phases live
    host yes
    param jint* threads_count_ptr | out
    param jthread** threads_ptr | out len=threads_count_ptr

function 5 SuspendThread
    since 1.0
    phases live
    capability can_suspend
    param jthread thread | nullable

function 6 ResumeThread
    since 1.0
    phases live
    capability can_suspend
    param jthread thread

function 7 StopThread
    since 1.0
    phases live
    capability can_signal_thread
    param jthread thread
    param jobject exception | null-pointer

function 8 InterruptThread
    since 1.0
    phases live
    host yes
    capability can_signal_thread
    runs-java yes
    param jthread thread

function 9 GetThreadInfo
    since 1.0
    phases live
    host yes
    param jthread thread | nullable
    param jvmtiThreadInfo* info_ptr | out

function 10 GetOwnedMonitorInfo
    since 1.0
    phases live
    capability can_get_owned_monitor_info
    reallocates yes
    param jthread thread | nullable
    param jint* owned_monitor_count_ptr | out
    param jobject** owned_monitors_ptr | out len=owned_monitor_count_ptr

function 11 GetCurrentContendedMonitor
    since 1.0
    phases live
    capability can_get_current_contended_monitor
    param jthread thread | nullable
    param jobject* monitor_ptr | out

function 12 RunAgentThread
    since 1.0
    phases live
    host yes
    param jthread thread
    param jvmtiStartFunction proc
    param const void* arg | nullable
    param jint priority

function 13 GetTopThreadGroups
    since 1.0
    phases live
    param jint* group_count_ptr | out
    param jthreadGroup** groups_ptr | out len=group_count_ptr

function 14 GetThreadGroupInfo
    since 1.0
    phases live
    param jthreadGroup group
    param jvmtiThreadGroupInfo* info_ptr | out

function 15 GetThreadGroupChildren
    since 1.0
    phases live
    runs-java yes
    param jthreadGroup group
    param jint* thread_count_ptr | out
    param jthread** threads_ptr | out len=thread_count_ptr
    param jint* group_count_ptr | out
    param jthreadGroup** groups_ptr | out len=group_count_ptr

function 16 GetFrameCount
    since 1.0
    phases live
    host yes
    param jthread thread | nullable
    param jint* count_ptr | out

function 17 GetThreadState
    since 1.0
    phases live
    host yes
    param jthread thread | nullable
    param jint* thread_state_ptr | out

function 18 GetCurrentThread
    since 1.1
    phases start live
    host yes
    param jthread* thread_ptr | out

function 19 GetFrameLocation
    since 1.0
    phases live
    host yes
    param jthread thread | nullable
    param jint depth | unsigned
    param jmethodID* method_ptr | out
    param jlocation* location_ptr | out

function 20 NotifyFramePop
    since 1.0
    phases live
    host yes
    capability can_generate_frame_pop_events
    param jthread thread | nullable
    param jint depth | unsigned

function 21 GetLocalObject
    since 1.0
    phases live
    capability can_access_local_variables
    reallocates yes
    param jthread thread | nullable
    param jint depth | unsigned
    param jint slot
    param jobject* value_ptr | out

function 22 GetLocalInt
    since 1.0
    phases live
    capability can_access_local_variables
    reallocates yes
    param jthread thread | nullable
    param jint depth | unsigned
    param jint slot
    param jint* value_ptr | out

function 23 GetLocalLong
    since 1.0
    phases live
    capability can_access_local_variables
    reallocates yes
    param jthread thread | nullable
    param jint depth | unsigned
    param jint slot
    param jlong* value_ptr | out

function 24 GetLocalFloat
    since 1.0
    phases live
    capability can_access_local_variables
    reallocates yes
    param jthread thread | nullable
    param jint depth | unsigned
    param jint slot
    param jfloat* value_ptr | out

function 25 GetLocalDouble
    since 1.0
    phases live
    capability can_access_local_variables
    reallocates yes
    param jthread thread | nullable
    param jint depth | unsigned
    param jint slot
    param jdouble* value_ptr | out

function 26 SetLocalObject
    since 1.0
    phases live
    capability can_access_local_variables
    reallocates yes
    param jthread thread | nullable
    param jint depth | unsigned
    param jint slot
    param jobject value | nullable

function 27 SetLocalInt
    since 1.0
    phases live
    capability can_access_local_variables
    reallocates yes
    param jthread thread | nullable
    param jint depth | unsigned
    param jint slot
    param jint value

function 28 SetLocalLong
    since 1.0
    phases live
    capability can_access_local_variables
    reallocates yes
    param jthread thread | nullable
    param jint depth | unsigned
    param jint slot
    param jlong value

function 29 SetLocalFloat
    since 1.0
    phases live
    capability can_access_local_variables
    reallocates yes
    param jthread thread | nullable
    param jint depth | unsigned
    param jint slot
    param jfloat value

function 30 SetLocalDouble
    since 1.0
    phases live
    capability can_access_local_variables
    reallocates yes
    param jthread thread | nullable
    param jint depth | unsigned
    param jint slot
    param jdouble value

function 31 CreateRawMonitor
    since 1.0
    phases onload live
    host yes
    callback-safe yes
    param const char* name
    param jrawMonitorID* monitor_ptr | out

function 32 DestroyRawMonitor
    since 1.0
    phases onload live
    host yes
    callback-safe yes
    param jrawMonitorID monitor

function 33 RawMonitorEnter
    since 1.0
    phases any
    host yes
    callback-safe yes
    param jrawMonitorID monitor

function 34 RawMonitorExit
    since 1.0
    phases any
    host yes
    callback-safe yes
    param jrawMonitorID monitor

function 35 RawMonitorWait
    since 1.0
    phases any
    host yes
    callback-safe yes
    param jrawMonitorID monitor
    param jlong millis

function 36 RawMonitorNotify
    since 1.0
    phases any
    host yes
    callback-safe yes
    param jrawMonitorID monitor

function 37 RawMonitorNotifyAll
    since 1.0
    phases any
    host yes
    callback-safe yes
    param jrawMonitorID monitor

function 38 SetBreakpoint
    since 1.0
    phases live
    host yes
    capability can_generate_breakpoint_events
    param jmethodID method
    param jlocation location

function 39 ClearBreakpoint
    since 1.0
    phases live
    host yes
    capability can_generate_breakpoint_events
    param jmethodID method
    param jlocation location

function 40 GetNamedModule
    since 9
    phases live
    param jobject class_loader | nullable
    param const char* package_name
    param jobject* module_ptr | out

function 41 SetFieldAccessWatch
    since 1.0
    phases live
    host yes
    capability can_generate_field_access_events
    param jclass klass
    param jfieldID field

function 42 ClearFieldAccessWatch
    since 1.0
    phases live
    host yes
    capability can_generate_field_access_events
    param jclass klass
    param jfieldID field

function 43 SetFieldModificationWatch
    since 1.0
    phases live
    host yes
    capability can_generate_field_modification_events
    param jclass klass
    param jfieldID field

function 44 ClearFieldModificationWatch
    since 1.0
    phases live
    host yes
    capability can_generate_field_modification_events
    param jclass klass
    param jfieldID field

function 45 IsModifiableClass
    since 1.1
    phases start live
    param jclass klass
    param jboolean* is_modifiable_class_ptr | out

function 46 Allocate
    since 1.0
    phases any
    host yes
    callback-safe yes
    param jlong size
    param unsigned char** mem_ptr | out

function 47 Deallocate
    since 1.0
    phases any
    host yes
    callback-safe yes
    param unsigned char* mem | nullable

function 48 GetClassSignature
    since 1.0
    phases start live
    host yes
    param jclass klass
    param char** signature_ptr | out nullable
    param char** generic_ptr | out nullable optional

function 49 GetClassStatus
    since 1.0
    phases start live
    host yes
    param jclass klass
    param jint* status_ptr | out

function 50 GetSourceFileName
    since 1.0
    phases start live
    host yes
    capability can_get_source_file_name
    param jclass klass
    param char** source_name_ptr | out

function 51 GetClassModifiers
    since 1.0
    phases start live
    param jclass klass
    param jint* modifiers_ptr | out

function 52 GetClassMethods
    since 1.0
    phases start live
    host yes
    param jclass klass
    param jint* method_count_ptr | out
    param jmethodID** methods_ptr | out len=method_count_ptr

function 53 GetClassFields
    since 1.0
    phases start live
    host yes
    param jclass klass
    param jint* field_count_ptr | out
    param jfieldID** fields_ptr | out len=field_count_ptr

function 54 GetImplementedInterfaces
    since 1.0
    phases start live
    param jclass klass
    param jint* interface_count_ptr | out
    param jclass** interfaces_ptr | out len=interface_count_ptr

function 55 IsInterface
    since 1.0
    phases start live
    param jclass klass
    param jboolean* is_interface_ptr | out

function 56 IsArrayClass
    since 1.0
    phases start live
    param jclass klass
    param jboolean* is_array_class_ptr | out

function 57 GetClassLoader
    since 1.0
    phases start live
    param jclass klass
    param jobject* classloader_ptr | out

function 58 GetObjectHashCode
    since 1.0
    phases start live
    host yes
    param jobject object
    param jint* hash_code_ptr | out

function 59 GetObjectMonitorUsage
    since 1.0
    phases live
    capability can_get_monitor_info
    param jobject object
    param jvmtiMonitorUsage* info_ptr | out

function 60 GetFieldName
    since 1.0
    phases start live
    host yes
    param jclass klass
    param jfieldID field
    param char** name_ptr | out nullable
    param char** signature_ptr | out nullable
    param char** generic_ptr | out nullable optional

function 61 GetFieldDeclaringClass
    since 1.0
    phases start live
    param jclass klass
    param jfieldID field
    param jclass* declaring_class_ptr | out

function 62 GetFieldModifiers
    since 1.0
    phases start live
    param jclass klass
    param jfieldID field
    param jint* modifiers_ptr | out

function 63 IsFieldSynthetic
    since 1.0
    phases start live
    capability can_get_synthetic_attribute
    param jclass klass
    param jfieldID field
    param jboolean* is_synthetic_ptr | out

function 64 GetMethodName
    since 1.0
    phases start live
    host yes
    param jmethodID method
    param char** name_ptr | out nullable
    param char** signature_ptr | out nullable
    param char** generic_ptr | out nullable optional

function 65 GetMethodDeclaringClass
    since 1.0
    phases start live
    host yes
    param jmethodID method
    param jclass* declaring_class_ptr | out

function 66 GetMethodModifiers
    since 1.0
    phases start live
    host yes
    param jmethodID method
    param jint* modifiers_ptr | out

function 67 ClearAllFramePops
    since 25
    phases live
    host yes
    capability can_generate_frame_pop_events
    param jthread thread | nullable

function 68 GetMaxLocals
    since 1.0
    phases start live
    param jmethodID method
    param jint* max_ptr | out

function 69 GetArgumentsSize
    since 1.0
    phases start live
    param jmethodID method
    param jint* size_ptr | out

function 70 GetLineNumberTable
    since 1.0
    phases start live
    host yes
    capability can_get_line_numbers
    param jmethodID method
    param jint* entry_count_ptr | out
    param jvmtiLineNumberEntry** table_ptr | out len=entry_count_ptr

function 71 GetMethodLocation
    since 1.0
    phases start live
    param jmethodID method
    param jlocation* start_location_ptr | out
    param jlocation* end_location_ptr | out

function 72 GetLocalVariableTable
    since 1.0
    phases live
    capability can_access_local_variables
    param jmethodID method
    param jint* entry_count_ptr | out
    param jvmtiLocalVariableEntry** table_ptr | out len=entry_count_ptr

function 73 SetNativeMethodPrefix
    since 1.1
    phases any
    capability can_set_native_method_prefix
    param const char* prefix | nullable

function 74 SetNativeMethodPrefixes
    since 1.1
    phases any
    capability can_set_native_method_prefix
    param jint prefix_count | unsigned
    param char** prefixes | len=prefix_count

function 75 GetBytecodes
    since 1.0
    phases start live
    capability can_get_bytecodes
    param jmethodID method
    param jint* bytecode_count_ptr | out
    param unsigned char** bytecodes_ptr | out len=bytecode_count_ptr

function 76 IsMethodNative
    since 1.0
    phases start live
    host yes
    param jmethodID method
    param jboolean* is_native_ptr | out

function 77 IsMethodSynthetic
    since 1.0
    phases start live
    capability can_get_synthetic_attribute
    param jmethodID method
    param jboolean* is_synthetic_ptr | out

function 78 GetLoadedClasses
    since 1.0
    phases live
    host yes
    param jint* class_count_ptr | out
    param jclass** classes_ptr | out len=class_count_ptr

function 79 GetClassLoaderClasses
    since 1.0
    phases live
    param jobject initiating_loader | nullable
    param jint* class_count_ptr | out
    param jclass** classes_ptr | out len=class_count_ptr

function 80 PopFrame
    since 1.0
    phases live
    capability can_pop_frame
    reallocates yes
    param jthread thread

function 81 ForceEarlyReturnObject
    since 1.1
    phases live
    capability can_force_early_return
    reallocates yes
    param jthread thread | nullable
    param jobject value | nullable

function 82 ForceEarlyReturnInt
    since 1.1
    phases live
    capability can_force_early_return
    reallocates yes
    param jthread thread | nullable
    param jint value

function 83 ForceEarlyReturnLong
    since 1.1
    phases live
    capability can_force_early_return
    reallocates yes
    param jthread thread | nullable
    param jlong value

function 84 ForceEarlyReturnFloat
    since 1.1
    phases live
    capability can_force_early_return
    reallocates yes
    param jthread thread | nullable
    param jfloat value

function 85 ForceEarlyReturnDouble
    since 1.1
    phases live
    capability can_force_early_return
    reallocates yes
    param jthread thread | nullable
    param jdouble value

function 86 ForceEarlyReturnVoid
    since 1.1
    phases live
    capability can_force_early_return
    reallocates yes
    param jthread thread | nullable

function 87 RedefineClasses
    since 1.0
    phases live
    capability can_redefine_classes
    runs-java yes
    param jint class_count | unsigned
    param const jvmtiClassDefinition* class_definitions | len=class_count

function 88 GetVersionNumber
    since 1.0
    phases any
    host yes
    param jint* version_ptr | out

function 89 GetCapabilities
    since 1.0
    phases any
    host yes
    param jvmtiCapabilities* capabilities_ptr | out

function 90 GetSourceDebugExtension
    since 1.0
    phases start live
    capability can_get_source_debug_extension
    param jclass klass
    param char** source_debug_extension_ptr | out

function 91 IsMethodObsolete
    since 1.0
    phases start live
    param jmethodID method
    param jboolean* is_obsolete_ptr | out

function 92 SuspendThreadList
    since 1.0
    phases live
    capability can_suspend
    param jint request_count | unsigned
    param const jthread* request_list | len=request_count null-items
    param jvmtiError* results | out len=request_count

function 93 ResumeThreadList
    since 1.0
    phases live
    capability can_suspend
    param jint request_count | unsigned
    param const jthread* request_list | len=request_count null-items
    param jvmtiError* results | out len=request_count

function 94 AddModuleReads
    since 9
    phases live
    runs-java yes
    param jobject module | null-pointer
    param jobject to_module | null-pointer

function 95 AddModuleExports
    since 9
    phases live
    runs-java yes
    param jobject module | null-pointer
    param const char* pkg_name
    param jobject to_module | null-pointer

function 96 AddModuleOpens
    since 9
    phases live
    runs-java yes
    param jobject module | null-pointer
    param const char* pkg_name
    param jobject to_module | null-pointer

function 97 AddModuleUses
    since 9
    phases live
    runs-java yes
    param jobject module | null-pointer
    param jclass service | null-pointer

function 98 AddModuleProvides
    since 9
    phases live
    runs-java yes
    param jobject module | null-pointer
    param jclass service | null-pointer
    param jclass impl_class | null-pointer

function 99 IsModifiableModule
    since 9
    phases live
    param jobject module | null-pointer
    param jboolean* is_modifiable_module_ptr | out

function 100 GetAllStackTraces
    since 1.0
    phases live
    param jint max_frame_count | unsigned
    param jvmtiStackInfo** stack_info_ptr | out len=thread_count_ptr
    param jint* thread_count_ptr | out

function 101 GetThreadListStackTraces
    since 1.0
    phases live
    param jint thread_count | unsigned
    param const jthread* thread_list | len=thread_count
    param jint max_frame_count | unsigned
    param jvmtiStackInfo** stack_info_ptr | out len=thread_count

function 102 GetThreadLocalStorage
    since 1.0
    phases start live
    host yes
    param jthread thread | nullable
    param void** data_ptr | out

function 103 SetThreadLocalStorage
    since 1.0
    phases start live
    host yes
    param jthread thread | nullable
    param const void* data | nullable

function 104 GetStackTrace
    since 1.0
    phases live
    host yes
    param jthread thread | nullable
    param jint start_depth
    param jint max_frame_count | unsigned
    param jvmtiFrameInfo* frame_buffer | out len=count_ptr max=max_frame_count
    param jint* count_ptr | out

reserved 105

function 106 GetTag
    since 1.0
    phases start live
    capability can_tag_objects
    param jobject object
    param jlong* tag_ptr | out

function 107 SetTag
    since 1.0
    phases start live
    capability can_tag_objects
    param jobject object
    param jlong tag

function 108 ForceGarbageCollection
    since 1.0
    phases live

function 109 IterateOverObjectsReachableFromObject
    since 1.0
    phases live
    capability can_tag_objects
    reallocates yes
    param jobject object
    param jvmtiObjectReferenceCallback object_reference_callback
    param const void* user_data | nullable

function 110 IterateOverReachableObjects
    since 1.0
    phases live
    capability can_tag_objects
    reallocates yes
    param jvmtiHeapRootCallback heap_root_callback | nullable
    param jvmtiStackReferenceCallback stack_ref_callback | nullable
    param jvmtiObjectReferenceCallback object_ref_callback | nullable
    param const void* user_data | nullable

function 111 IterateOverHeap
    since 1.0
    phases live
    capability can_tag_objects
    reallocates yes
    param jvmtiHeapObjectFilter object_filter
    param jvmtiHeapObjectCallback heap_object_callback
    param const void* user_data | nullable

function 112 IterateOverInstancesOfClass
    since 1.0
    phases live
    capability can_tag_objects
    reallocates yes
    param jclass klass
    param jvmtiHeapObjectFilter object_filter
    param jvmtiHeapObjectCallback heap_object_callback
    param const void* user_data | nullable

reserved 113

function 114 GetObjectsWithTags
    since 1.0
    phases live
    capability can_tag_objects
    param jint tag_count | unsigned
    param const jlong* tags | len=tag_count
    param jint* count_ptr | out
    param jobject** object_result_ptr | out nullable len=count_ptr
    param jlong** tag_result_ptr | out nullable len=count_ptr

function 115 FollowReferences
    since 1.1
    phases live
    capability can_tag_objects
    reallocates yes
    param jint heap_filter
    param jclass klass | nullable
    param jobject initial_object | nullable
    param const jvmtiHeapCallbacks* callbacks
    param const void* user_data | nullable

function 116 IterateThroughHeap
    since 1.1
    phases live
    capability can_tag_objects
    reallocates yes
    param jint heap_filter
    param jclass klass | nullable
    param const jvmtiHeapCallbacks* callbacks
    param const void* user_data | nullable

reserved 117

function 118 SuspendAllVirtualThreads
    since 21
    phases live
    capability can_suspend
    also-needs can_support_virtual_threads
    param jint except_count | unsigned
    param const jthread* except_list | nullable len=except_count

function 119 ResumeAllVirtualThreads
    since 21
    phases live
    capability can_suspend
    also-needs can_support_virtual_threads
    param jint except_count | unsigned
    param const jthread* except_list | nullable len=except_count

function 120 SetJNIFunctionTable
    since 1.0
    phases start live
    param const jniNativeInterface* function_table

function 121 GetJNIFunctionTable
    since 1.0
    phases start live
    param jniNativeInterface** function_table | out

function 122 SetEventCallbacks
    since 1.0
    phases onload live
    host yes
    param const jvmtiEventCallbacks* callbacks | nullable
    param jint size_of_callbacks | unsigned

function 123 GenerateEvents
    since 1.0
    phases live
    host yes
    param jvmtiEvent event_type

function 124 GetExtensionFunctions
    since 1.0
    phases onload live
    host yes
    param jint* extension_count_ptr | out
    param jvmtiExtensionFunctionInfo** extensions | out len=extension_count_ptr

function 125 GetExtensionEvents
    since 1.0
    phases onload live
    host yes
    param jint* extension_count_ptr | out
    param jvmtiExtensionEventInfo** extensions | out len=extension_count_ptr

function 126 SetExtensionEventCallback
    since 1.0
    phases onload live
    host yes
    param jint extension_event_index
    param jvmtiExtensionEvent callback | nullable

function 127 DisposeEnvironment
    since 1.0
    phases any
    host yes

function 128 GetErrorName
    since 1.0
    phases any
    host yes
    param jvmtiError error
    param char** name_ptr | out

function 129 GetJLocationFormat
    since 1.0
    phases any
    host yes
    param jvmtiJlocationFormat* format_ptr | out

function 130 GetSystemProperties
    since 1.0
    phases onload live
    host yes
    param jint* count_ptr | out
    param char*** property_ptr | out len=count_ptr

function 131 GetSystemProperty
    since 1.0
    phases onload live
    host yes
    param const char* property
    param char** value_ptr | out

function 132 SetSystemProperty
    since 1.0
    phases onload
    host yes
    param const char* property
    param const char* value_ptr | nullable

function 133 GetPhase
    since 1.0
    phases any
    host yes
    param jvmtiPhase* phase_ptr | out

function 134 GetCurrentThreadCpuTimerInfo
    since 1.0
    phases start live
    host yes
    capability can_get_current_thread_cpu_time
    callback-safe yes
    param jvmtiTimerInfo* info_ptr | out

function 135 GetCurrentThreadCpuTime
    since 1.0
    phases start live
    host yes
    capability can_get_current_thread_cpu_time
    callback-safe yes
    param jlong* nanos_ptr | out

function 136 GetThreadCpuTimerInfo
    since 1.0
    phases live
    host yes
    capability can_get_thread_cpu_time
    param jvmtiTimerInfo* info_ptr | out

function 137 GetThreadCpuTime
    since 1.0
    phases live
    capability can_get_thread_cpu_time
    param jthread thread | nullable
    param jlong* nanos_ptr | out

function 138 GetTimerInfo
    since 1.0
    phases any
    host yes
    callback-safe yes
    param jvmtiTimerInfo* info_ptr | out

function 139 GetTime
    since 1.0
    phases any
    host yes
    callback-safe yes
    param jlong* nanos_ptr | out

function 140 GetPotentialCapabilities
    since 1.0
    phases onload live
    host yes
    param jvmtiCapabilities* capabilities_ptr | out

reserved 141

function 142 AddCapabilities
    since 1.0
    phases onload live
    host yes
    param const jvmtiCapabilities* capabilities_ptr

function 143 RelinquishCapabilities
    since 1.0
    phases onload live
    host yes
    param const jvmtiCapabilities* capabilities_ptr

function 144 GetAvailableProcessors
    since 1.0
    phases any
    host yes
    param jint* processor_count_ptr | out

function 145 GetClassVersionNumbers
    since 1.1
    phases start live
    param jclass klass
    param jint* minor_version_ptr | out
    param jint* major_version_ptr | out

function 146 GetConstantPool
    since 1.1
    phases start live
    capability can_get_constant_pool
    param jclass klass
    param jint* constant_pool_count_ptr | out
    param jint* constant_pool_byte_count_ptr | out
    param unsigned char** constant_pool_bytes_ptr | out len=constant_pool_byte_count_ptr

function 147 GetEnvironmentLocalStorage
    since 1.0
    phases any
    host yes
    callback-safe yes
    param void** data_ptr | out

function 148 SetEnvironmentLocalStorage
    since 1.0
    phases any
    host yes
    callback-safe yes
    param const void* data | nullable

function 149 AddToBootstrapClassLoaderSearch
    since 1.0
    phases onload live
    param const char* segment

function 150 SetVerboseFlag
    since 1.0
    phases any
    host yes
    param jvmtiVerboseFlag flag
    param jboolean value

function 151 AddToSystemClassLoaderSearch
    since 1.1
    phases onload live
    runs-java yes
    param const char* segment

function 152 RetransformClasses
    since 1.1
    phases live
    capability can_retransform_classes
    runs-java yes
    param jint class_count | unsigned
    param const jclass* classes | len=class_count

function 153 GetOwnedMonitorStackDepthInfo
    since 1.1
    phases live
    capability can_get_owned_monitor_stack_depth_info
    reallocates yes
    param jthread thread | nullable
    param jint* monitor_info_count_ptr | out
    param jvmtiMonitorStackDepthInfo** monitor_info_ptr | out len=monitor_info_count_ptr

function 154 GetObjectSize
    since 1.0
    phases start live
    param jobject object
    param jlong* size_ptr | out

function 155 GetLocalInstance
    since 1.2
    phases live
    capability can_access_local_variables
    reallocates yes
    param jthread thread | nullable
    param jint depth | unsigned
    param jobject* value_ptr | out

function 156 SetHeapSamplingInterval
    since 11
    phases onload live
    capability can_generate_sampled_object_alloc_events
    param jint sampling_interval | unsigned
