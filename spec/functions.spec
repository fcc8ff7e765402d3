# The JVMTI function table. Slots count from 1, and every slot is listed, in order.
#
# function SLOT Name        Takes a jvmtiEnv*, then its parameters, and returns a jvmtiError.
#     since VERSION         The first JVMTI version that has it. An older JVM's slot must not be read.
#     phases PHASE...       When it may be called: onload, primordial, start, live, dead; or `any`.
#     capability can_xxx    What the environment must hold. Left out if nothing.
#     callback-safe yes     It may be called while the world is stopped. Left out if not.
#     runs-java yes         HotSpot may call a Java method on the caller's thread. Left out if not.
#     param C-TYPE name     One line per parameter, in order.
#     variadic yes          The parameters end in `...`.
# reserved SLOT             Holds no function.

reserved 1

function 2 SetEventNotificationMode
    since 1.0
    phases onload live
    param jvmtiEventMode mode
    param jvmtiEvent event_type
    param jthread event_thread
    variadic yes

function 3 GetAllModules
    since 9
    phases live
    param jint* module_count_ptr
    param jobject** modules_ptr

function 4 GetAllThreads
    since 1.0
    phases live
    param jint* threads_count_ptr
    param jthread** threads_ptr

function 5 SuspendThread
    since 1.0
    phases live
    capability can_suspend
    param jthread thread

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
    param jobject exception

function 8 InterruptThread
    since 1.0
    phases live
    capability can_signal_thread
    runs-java yes
    param jthread thread

function 9 GetThreadInfo
    since 1.0
    phases live
    param jthread thread
    param jvmtiThreadInfo* info_ptr

function 10 GetOwnedMonitorInfo
    since 1.0
    phases live
    capability can_get_owned_monitor_info
    param jthread thread
    param jint* owned_monitor_count_ptr
    param jobject** owned_monitors_ptr

function 11 GetCurrentContendedMonitor
    since 1.0
    phases live
    capability can_get_current_contended_monitor
    param jthread thread
    param jobject* monitor_ptr

function 12 RunAgentThread
    since 1.0
    phases live
    param jthread thread
    param jvmtiStartFunction proc
    param const void* arg
    param jint priority

function 13 GetTopThreadGroups
    since 1.0
    phases live
    param jint* group_count_ptr
    param jthreadGroup** groups_ptr

function 14 GetThreadGroupInfo
    since 1.0
    phases live
    param jthreadGroup group
    param jvmtiThreadGroupInfo* info_ptr

function 15 GetThreadGroupChildren
    since 1.0
    phases live
    runs-java yes
    param jthreadGroup group
    param jint* thread_count_ptr
    param jthread** threads_ptr
    param jint* group_count_ptr
    param jthreadGroup** groups_ptr

function 16 GetFrameCount
    since 1.0
    phases live
    param jthread thread
    param jint* count_ptr

function 17 GetThreadState
    since 1.0
    phases live
    param jthread thread
    param jint* thread_state_ptr

function 18 GetCurrentThread
    since 1.1
    phases start live
    param jthread* thread_ptr

function 19 GetFrameLocation
    since 1.0
    phases live
    param jthread thread
    param jint depth
    param jmethodID* method_ptr
    param jlocation* location_ptr

function 20 NotifyFramePop
    since 1.0
    phases live
    capability can_generate_frame_pop_events
    param jthread thread
    param jint depth

function 21 GetLocalObject
    since 1.0
    phases live
    capability can_access_local_variables
    param jthread thread
    param jint depth
    param jint slot
    param jobject* value_ptr

function 22 GetLocalInt
    since 1.0
    phases live
    capability can_access_local_variables
    param jthread thread
    param jint depth
    param jint slot
    param jint* value_ptr

function 23 GetLocalLong
    since 1.0
    phases live
    capability can_access_local_variables
    param jthread thread
    param jint depth
    param jint slot
    param jlong* value_ptr

function 24 GetLocalFloat
    since 1.0
    phases live
    capability can_access_local_variables
    param jthread thread
    param jint depth
    param jint slot
    param jfloat* value_ptr

function 25 GetLocalDouble
    since 1.0
    phases live
    capability can_access_local_variables
    param jthread thread
    param jint depth
    param jint slot
    param jdouble* value_ptr

function 26 SetLocalObject
    since 1.0
    phases live
    capability can_access_local_variables
    param jthread thread
    param jint depth
    param jint slot
    param jobject value

function 27 SetLocalInt
    since 1.0
    phases live
    capability can_access_local_variables
    param jthread thread
    param jint depth
    param jint slot
    param jint value

function 28 SetLocalLong
    since 1.0
    phases live
    capability can_access_local_variables
    param jthread thread
    param jint depth
    param jint slot
    param jlong value

function 29 SetLocalFloat
    since 1.0
    phases live
    capability can_access_local_variables
    param jthread thread
    param jint depth
    param jint slot
    param jfloat value

function 30 SetLocalDouble
    since 1.0
    phases live
    capability can_access_local_variables
    param jthread thread
    param jint depth
    param jint slot
    param jdouble value

function 31 CreateRawMonitor
    since 1.0
    phases onload live
    callback-safe yes
    param const char* name
    param jrawMonitorID* monitor_ptr

function 32 DestroyRawMonitor
    since 1.0
    phases onload live
    callback-safe yes
    param jrawMonitorID monitor

function 33 RawMonitorEnter
    since 1.0
    phases any
    callback-safe yes
    param jrawMonitorID monitor

function 34 RawMonitorExit
    since 1.0
    phases any
    callback-safe yes
    param jrawMonitorID monitor

function 35 RawMonitorWait
    since 1.0
    phases any
    callback-safe yes
    param jrawMonitorID monitor
    param jlong millis

function 36 RawMonitorNotify
    since 1.0
    phases any
    callback-safe yes
    param jrawMonitorID monitor

function 37 RawMonitorNotifyAll
    since 1.0
    phases any
    callback-safe yes
    param jrawMonitorID monitor

function 38 SetBreakpoint
    since 1.0
    phases live
    capability can_generate_breakpoint_events
    param jmethodID method
    param jlocation location

function 39 ClearBreakpoint
    since 1.0
    phases live
    capability can_generate_breakpoint_events
    param jmethodID method
    param jlocation location

function 40 GetNamedModule
    since 9
    phases live
    param jobject class_loader
    param const char* package_name
    param jobject* module_ptr

function 41 SetFieldAccessWatch
    since 1.0
    phases live
    capability can_generate_field_access_events
    param jclass klass
    param jfieldID field

function 42 ClearFieldAccessWatch
    since 1.0
    phases live
    capability can_generate_field_access_events
    param jclass klass
    param jfieldID field

function 43 SetFieldModificationWatch
    since 1.0
    phases live
    capability can_generate_field_modification_events
    param jclass klass
    param jfieldID field

function 44 ClearFieldModificationWatch
    since 1.0
    phases live
    capability can_generate_field_modification_events
    param jclass klass
    param jfieldID field

function 45 IsModifiableClass
    since 1.1
    phases start live
    param jclass klass
    param jboolean* is_modifiable_class_ptr

function 46 Allocate
    since 1.0
    phases any
    callback-safe yes
    param jlong size
    param unsigned char** mem_ptr

function 47 Deallocate
    since 1.0
    phases any
    callback-safe yes
    param unsigned char* mem

function 48 GetClassSignature
    since 1.0
    phases start live
    param jclass klass
    param char** signature_ptr
    param char** generic_ptr

function 49 GetClassStatus
    since 1.0
    phases start live
    param jclass klass
    param jint* status_ptr

function 50 GetSourceFileName
    since 1.0
    phases start live
    capability can_get_source_file_name
    param jclass klass
    param char** source_name_ptr

function 51 GetClassModifiers
    since 1.0
    phases start live
    param jclass klass
    param jint* modifiers_ptr

function 52 GetClassMethods
    since 1.0
    phases start live
    param jclass klass
    param jint* method_count_ptr
    param jmethodID** methods_ptr

function 53 GetClassFields
    since 1.0
    phases start live
    param jclass klass
    param jint* field_count_ptr
    param jfieldID** fields_ptr

function 54 GetImplementedInterfaces
    since 1.0
    phases start live
    param jclass klass
    param jint* interface_count_ptr
    param jclass** interfaces_ptr

function 55 IsInterface
    since 1.0
    phases start live
    param jclass klass
    param jboolean* is_interface_ptr

function 56 IsArrayClass
    since 1.0
    phases start live
    param jclass klass
    param jboolean* is_array_class_ptr

function 57 GetClassLoader
    since 1.0
    phases start live
    param jclass klass
    param jobject* classloader_ptr

function 58 GetObjectHashCode
    since 1.0
    phases start live
    param jobject object
    param jint* hash_code_ptr

function 59 GetObjectMonitorUsage
    since 1.0
    phases live
    capability can_get_monitor_info
    param jobject object
    param jvmtiMonitorUsage* info_ptr

function 60 GetFieldName
    since 1.0
    phases start live
    param jclass klass
    param jfieldID field
    param char** name_ptr
    param char** signature_ptr
    param char** generic_ptr

function 61 GetFieldDeclaringClass
    since 1.0
    phases start live
    param jclass klass
    param jfieldID field
    param jclass* declaring_class_ptr

function 62 GetFieldModifiers
    since 1.0
    phases start live
    param jclass klass
    param jfieldID field
    param jint* modifiers_ptr

function 63 IsFieldSynthetic
    since 1.0
    phases start live
    capability can_get_synthetic_attribute
    param jclass klass
    param jfieldID field
    param jboolean* is_synthetic_ptr

function 64 GetMethodName
    since 1.0
    phases start live
    param jmethodID method
    param char** name_ptr
    param char** signature_ptr
    param char** generic_ptr

function 65 GetMethodDeclaringClass
    since 1.0
    phases start live
    param jmethodID method
    param jclass* declaring_class_ptr

function 66 GetMethodModifiers
    since 1.0
    phases start live
    param jmethodID method
    param jint* modifiers_ptr

function 67 ClearAllFramePops
    since 25
    phases live
    capability can_generate_frame_pop_events
    param jthread thread

function 68 GetMaxLocals
    since 1.0
    phases start live
    param jmethodID method
    param jint* max_ptr

function 69 GetArgumentsSize
    since 1.0
    phases start live
    param jmethodID method
    param jint* size_ptr

function 70 GetLineNumberTable
    since 1.0
    phases start live
    capability can_get_line_numbers
    param jmethodID method
    param jint* entry_count_ptr
    param jvmtiLineNumberEntry** table_ptr

function 71 GetMethodLocation
    since 1.0
    phases start live
    param jmethodID method
    param jlocation* start_location_ptr
    param jlocation* end_location_ptr

function 72 GetLocalVariableTable
    since 1.0
    phases live
    capability can_access_local_variables
    param jmethodID method
    param jint* entry_count_ptr
    param jvmtiLocalVariableEntry** table_ptr

function 73 SetNativeMethodPrefix
    since 1.1
    phases any
    capability can_set_native_method_prefix
    param const char* prefix

function 74 SetNativeMethodPrefixes
    since 1.1
    phases any
    capability can_set_native_method_prefix
    param jint prefix_count
    param char** prefixes

function 75 GetBytecodes
    since 1.0
    phases start live
    capability can_get_bytecodes
    param jmethodID method
    param jint* bytecode_count_ptr
    param unsigned char** bytecodes_ptr

function 76 IsMethodNative
    since 1.0
    phases start live
    param jmethodID method
    param jboolean* is_native_ptr

function 77 IsMethodSynthetic
    since 1.0
    phases start live
    capability can_get_synthetic_attribute
    param jmethodID method
    param jboolean* is_synthetic_ptr

function 78 GetLoadedClasses
    since 1.0
    phases live
    param jint* class_count_ptr
    param jclass** classes_ptr

function 79 GetClassLoaderClasses
    since 1.0
    phases live
    param jobject initiating_loader
    param jint* class_count_ptr
    param jclass** classes_ptr

function 80 PopFrame
    since 1.0
    phases live
    capability can_pop_frame
    param jthread thread

function 81 ForceEarlyReturnObject
    since 1.1
    phases live
    capability can_force_early_return
    param jthread thread
    param jobject value

function 82 ForceEarlyReturnInt
    since 1.1
    phases live
    capability can_force_early_return
    param jthread thread
    param jint value

function 83 ForceEarlyReturnLong
    since 1.1
    phases live
    capability can_force_early_return
    param jthread thread
    param jlong value

function 84 ForceEarlyReturnFloat
    since 1.1
    phases live
    capability can_force_early_return
    param jthread thread
    param jfloat value

function 85 ForceEarlyReturnDouble
    since 1.1
    phases live
    capability can_force_early_return
    param jthread thread
    param jdouble value

function 86 ForceEarlyReturnVoid
    since 1.1
    phases live
    capability can_force_early_return
    param jthread thread

function 87 RedefineClasses
    since 1.0
    phases live
    capability can_redefine_classes
    runs-java yes
    param jint class_count
    param const jvmtiClassDefinition* class_definitions

function 88 GetVersionNumber
    since 1.0
    phases any
    param jint* version_ptr

function 89 GetCapabilities
    since 1.0
    phases any
    param jvmtiCapabilities* capabilities_ptr

function 90 GetSourceDebugExtension
    since 1.0
    phases start live
    capability can_get_source_debug_extension
    param jclass klass
    param char** source_debug_extension_ptr

function 91 IsMethodObsolete
    since 1.0
    phases start live
    param jmethodID method
    param jboolean* is_obsolete_ptr

function 92 SuspendThreadList
    since 1.0
    phases live
    capability can_suspend
    param jint request_count
    param const jthread* request_list
    param jvmtiError* results

function 93 ResumeThreadList
    since 1.0
    phases live
    capability can_suspend
    param jint request_count
    param const jthread* request_list
    param jvmtiError* results

function 94 AddModuleReads
    since 9
    phases live
    runs-java yes
    param jobject module
    param jobject to_module

function 95 AddModuleExports
    since 9
    phases live
    runs-java yes
    param jobject module
    param const char* pkg_name
    param jobject to_module

function 96 AddModuleOpens
    since 9
    phases live
    runs-java yes
    param jobject module
    param const char* pkg_name
    param jobject to_module

function 97 AddModuleUses
    since 9
    phases live
    runs-java yes
    param jobject module
    param jclass service

function 98 AddModuleProvides
    since 9
    phases live
    runs-java yes
    param jobject module
    param jclass service
    param jclass impl_class

function 99 IsModifiableModule
    since 9
    phases live
    param jobject module
    param jboolean* is_modifiable_module_ptr

function 100 GetAllStackTraces
    since 1.0
    phases live
    param jint max_frame_count
    param jvmtiStackInfo** stack_info_ptr
    param jint* thread_count_ptr

function 101 GetThreadListStackTraces
    since 1.0
    phases live
    param jint thread_count
    param const jthread* thread_list
    param jint max_frame_count
    param jvmtiStackInfo** stack_info_ptr

function 102 GetThreadLocalStorage
    since 1.0
    phases start live
    param jthread thread
    param void** data_ptr

function 103 SetThreadLocalStorage
    since 1.0
    phases start live
    param jthread thread
    param const void* data

function 104 GetStackTrace
    since 1.0
    phases live
    param jthread thread
    param jint start_depth
    param jint max_frame_count
    param jvmtiFrameInfo* frame_buffer
    param jint* count_ptr

reserved 105

function 106 GetTag
    since 1.0
    phases start live
    capability can_tag_objects
    param jobject object
    param jlong* tag_ptr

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
    param jobject object
    param jvmtiObjectReferenceCallback object_reference_callback
    param const void* user_data

function 110 IterateOverReachableObjects
    since 1.0
    phases live
    capability can_tag_objects
    param jvmtiHeapRootCallback heap_root_callback
    param jvmtiStackReferenceCallback stack_ref_callback
    param jvmtiObjectReferenceCallback object_ref_callback
    param const void* user_data

function 111 IterateOverHeap
    since 1.0
    phases live
    capability can_tag_objects
    param jvmtiHeapObjectFilter object_filter
    param jvmtiHeapObjectCallback heap_object_callback
    param const void* user_data

function 112 IterateOverInstancesOfClass
    since 1.0
    phases live
    capability can_tag_objects
    param jclass klass
    param jvmtiHeapObjectFilter object_filter
    param jvmtiHeapObjectCallback heap_object_callback
    param const void* user_data

reserved 113

function 114 GetObjectsWithTags
    since 1.0
    phases live
    capability can_tag_objects
    param jint tag_count
    param const jlong* tags
    param jint* count_ptr
    param jobject** object_result_ptr
    param jlong** tag_result_ptr

function 115 FollowReferences
    since 1.1
    phases live
    capability can_tag_objects
    param jint heap_filter
    param jclass klass
    param jobject initial_object
    param const jvmtiHeapCallbacks* callbacks
    param const void* user_data

function 116 IterateThroughHeap
    since 1.1
    phases live
    capability can_tag_objects
    param jint heap_filter
    param jclass klass
    param const jvmtiHeapCallbacks* callbacks
    param const void* user_data

reserved 117

function 118 SuspendAllVirtualThreads
    since 21
    phases live
    capability can_suspend
    param jint except_count
    param const jthread* except_list

function 119 ResumeAllVirtualThreads
    since 21
    phases live
    capability can_suspend
    param jint except_count
    param const jthread* except_list

function 120 SetJNIFunctionTable
    since 1.0
    phases start live
    param const jniNativeInterface* function_table

function 121 GetJNIFunctionTable
    since 1.0
    phases start live
    param jniNativeInterface** function_table

function 122 SetEventCallbacks
    since 1.0
    phases onload live
    param const jvmtiEventCallbacks* callbacks
    param jint size_of_callbacks

function 123 GenerateEvents
    since 1.0
    phases live
    param jvmtiEvent event_type

function 124 GetExtensionFunctions
    since 1.0
    phases onload live
    param jint* extension_count_ptr
    param jvmtiExtensionFunctionInfo** extensions

function 125 GetExtensionEvents
    since 1.0
    phases onload live
    param jint* extension_count_ptr
    param jvmtiExtensionEventInfo** extensions

function 126 SetExtensionEventCallback
    since 1.0
    phases onload live
    param jint extension_event_index
    param jvmtiExtensionEvent callback

function 127 DisposeEnvironment
    since 1.0
    phases any

function 128 GetErrorName
    since 1.0
    phases any
    param jvmtiError error
    param char** name_ptr

function 129 GetJLocationFormat
    since 1.0
    phases any
    param jvmtiJlocationFormat* format_ptr

function 130 GetSystemProperties
    since 1.0
    phases onload live
    param jint* count_ptr
    param char*** property_ptr

function 131 GetSystemProperty
    since 1.0
    phases onload live
    param const char* property
    param char** value_ptr

function 132 SetSystemProperty
    since 1.0
    phases onload
    param const char* property
    param const char* value_ptr

function 133 GetPhase
    since 1.0
    phases any
    param jvmtiPhase* phase_ptr

function 134 GetCurrentThreadCpuTimerInfo
    since 1.0
    phases start live
    capability can_get_current_thread_cpu_time
    callback-safe yes
    param jvmtiTimerInfo* info_ptr

function 135 GetCurrentThreadCpuTime
    since 1.0
    phases start live
    capability can_get_current_thread_cpu_time
    callback-safe yes
    param jlong* nanos_ptr

function 136 GetThreadCpuTimerInfo
    since 1.0
    phases live
    capability can_get_thread_cpu_time
    param jvmtiTimerInfo* info_ptr

function 137 GetThreadCpuTime
    since 1.0
    phases live
    capability can_get_thread_cpu_time
    param jthread thread
    param jlong* nanos_ptr

function 138 GetTimerInfo
    since 1.0
    phases any
    callback-safe yes
    param jvmtiTimerInfo* info_ptr

function 139 GetTime
    since 1.0
    phases any
    callback-safe yes
    param jlong* nanos_ptr

function 140 GetPotentialCapabilities
    since 1.0
    phases onload live
    param jvmtiCapabilities* capabilities_ptr

reserved 141

function 142 AddCapabilities
    since 1.0
    phases onload live
    param const jvmtiCapabilities* capabilities_ptr

function 143 RelinquishCapabilities
    since 1.0
    phases onload live
    param const jvmtiCapabilities* capabilities_ptr

function 144 GetAvailableProcessors
    since 1.0
    phases any
    param jint* processor_count_ptr

function 145 GetClassVersionNumbers
    since 1.1
    phases start live
    param jclass klass
    param jint* minor_version_ptr
    param jint* major_version_ptr

function 146 GetConstantPool
    since 1.1
    phases start live
    capability can_get_constant_pool
    param jclass klass
    param jint* constant_pool_count_ptr
    param jint* constant_pool_byte_count_ptr
    param unsigned char** constant_pool_bytes_ptr

function 147 GetEnvironmentLocalStorage
    since 1.0
    phases any
    callback-safe yes
    param void** data_ptr

function 148 SetEnvironmentLocalStorage
    since 1.0
    phases any
    callback-safe yes
    param const void* data

function 149 AddToBootstrapClassLoaderSearch
    since 1.0
    phases onload live
    param const char* segment

function 150 SetVerboseFlag
    since 1.0
    phases any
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
    param jint class_count
    param const jclass* classes

function 153 GetOwnedMonitorStackDepthInfo
    since 1.1
    phases live
    capability can_get_owned_monitor_stack_depth_info
    param jthread thread
    param jint* monitor_info_count_ptr
    param jvmtiMonitorStackDepthInfo** monitor_info_ptr

function 154 GetObjectSize
    since 1.0
    phases start live
    param jobject object
    param jlong* size_ptr

function 155 GetLocalInstance
    since 1.2
    phases live
    capability can_access_local_variables
    param jthread thread
    param jint depth
    param jobject* value_ptr

function 156 SetHeapSamplingInterval
    since 11
    phases onload live
    capability can_generate_sampled_object_alloc_events
    param jint sampling_interval
