// CUDA's error codes. The runtime's cudaError_t and the driver's CUresult agree on the codes that both have, so one
// type with short names serves both. The comment on each code is the runtime's name for it, which a test checks.
#pragma once

enum status {
    SUCCESS = 0,                     // cudaSuccess
    INVALID_VALUE = 1,               // cudaErrorInvalidValue
    OUT_OF_MEMORY = 2,               // cudaErrorMemoryAllocation
    NOT_INITIALIZED = 3,             // cudaErrorInitializationError
    INVALID_CONFIGURATION = 9,       // cudaErrorInvalidConfiguration
    INVALID_PITCH = 12,              // cudaErrorInvalidPitchValue
    INVALID_SYMBOL = 13,             // cudaErrorInvalidSymbol
    INVALID_TEXTURE = 18,            // cudaErrorInvalidTexture
    INVALID_CHANNEL_DESCRIPTOR = 20, // cudaErrorInvalidChannelDescriptor
    INVALID_DIRECTION = 21,          // cudaErrorInvalidMemcpyDirection
    INVALID_FILTER_SETTING = 26,     // cudaErrorInvalidFilterSetting
    INVALID_NORM_SETTING = 27,       // cudaErrorInvalidNormSetting
    MISSING_CONFIGURATION = 52,      // cudaErrorMissingConfiguration
    INVALID_DEVICE_FUNCTION = 98,    // cudaErrorInvalidDeviceFunction
    NO_CUDA_DEVICE = 100,            // cudaErrorNoDevice
    INVALID_DEVICE = 101,            // cudaErrorInvalidDevice
    INVALID_IMAGE = 200,             // cudaErrorInvalidKernelImage
    INVALID_CONTEXT = 201,           // cudaErrorDeviceUninitialized
    NO_KERNEL_IMAGE = 209,           // cudaErrorNoKernelImageForDevice
    UNSUPPORTED_LIMIT = 215,         // cudaErrorUnsupportedLimit
    PEER_UNSUPPORTED = 217,          // cudaErrorPeerAccessUnsupported
    INVALID_PTX = 218,               // cudaErrorInvalidPtx
    UNSUPPORTED_AFFINITY = 224,      // cudaErrorUnsupportedExecAffinity
    FILE_NOT_FOUND = 301,            // cudaErrorFileNotFound
    OPERATING_SYSTEM = 304,          // cudaErrorOperatingSystem
    INVALID_HANDLE = 400,            // cudaErrorInvalidResourceHandle
    ILLEGAL_STATE = 401,             // cudaErrorIllegalState
    LOSSY_QUERY = 402,               // cudaErrorLossyQuery
    NOT_FOUND = 500,                 // cudaErrorSymbolNotFound
    NOT_READY = 600,                 // cudaErrorNotReady
    ILLEGAL_ADDRESS = 700,           // cudaErrorIllegalAddress
    OUT_OF_RESOURCES = 701,          // cudaErrorLaunchOutOfResources
    LAUNCH_TIMEOUT = 702,            // cudaErrorLaunchTimeout
    PEER_ALREADY_ENABLED = 704,      // cudaErrorPeerAccessAlreadyEnabled
    PEER_NOT_ENABLED = 705,          // cudaErrorPeerAccessNotEnabled
    ASSERTION = 710,                 // cudaErrorAssert
    ALREADY_REGISTERED = 712,        // cudaErrorHostMemoryAlreadyRegistered
    NOT_REGISTERED = 713,            // cudaErrorHostMemoryNotRegistered
    HARDWARE_STACK_ERROR = 714,      // cudaErrorHardwareStackError
    ILLEGAL_INSTRUCTION = 715,       // cudaErrorIllegalInstruction
    MISALIGNED_ADDRESS = 716,        // cudaErrorMisalignedAddress
    INVALID_ADDRESS_SPACE = 717,     // cudaErrorInvalidAddressSpace
    INVALID_PC = 718,                // cudaErrorInvalidPc
    LAUNCH_FAILURE = 719,            // cudaErrorLaunchFailure
    COOPERATIVE_TOO_LARGE = 720,     // cudaErrorCooperativeLaunchTooLarge
    NOT_SUPPORTED = 801,             // cudaErrorNotSupported
    CAPTURE_UNSUPPORTED = 900,       // cudaErrorStreamCaptureUnsupported
    CAPTURE_INVALIDATED = 901,       // cudaErrorStreamCaptureInvalidated
    CAPTURE_MERGE = 902,             // cudaErrorStreamCaptureMerge
    CAPTURE_UNMATCHED = 903,         // cudaErrorStreamCaptureUnmatched
    CAPTURE_UNJOINED = 904,          // cudaErrorStreamCaptureUnjoined
    CAPTURE_ISOLATION = 905,         // cudaErrorStreamCaptureIsolation
    CAPTURE_IMPLICIT = 906,          // cudaErrorStreamCaptureImplicit
    CAPTURED_EVENT = 907,            // cudaErrorCapturedEvent
    CAPTURE_WRONG_THREAD = 908,      // cudaErrorStreamCaptureWrongThread
    GRAPH_UPDATE_FAILURE = 910,      // cudaErrorGraphExecUpdateFailure
    INVALID_CLUSTER_SIZE = 912,      // cudaErrorInvalidClusterSize
    INVALID_RESOURCE_TYPE = 914,     // cudaErrorInvalidResourceType
    INVALID_RESOURCE_SHARE = 915,    // cudaErrorInvalidResourceConfiguration
};
