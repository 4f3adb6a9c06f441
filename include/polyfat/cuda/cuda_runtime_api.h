/* The C functions of the CUDA runtime, which libpolyfat-cudart has unless they are marked. */
#ifndef POLYFAT_CUDA_RUNTIME_API_H
#define POLYFAT_CUDA_RUNTIME_API_H

#define __CUDA_RUNTIME_API_H__ /* see driver_types.h */

#include "driver_types.h"
#include "graphics_interop.h"
#include "texture_types.h"

#define CUDART_VERSION 13000

PFAT_CUDART_API const char *cudaGetErrorName(cudaError_t error);
PFAT_CUDART_API const char *cudaGetErrorString(cudaError_t error);
PFAT_CUDART_API cudaError_t cudaGetLastError(void);
PFAT_CUDART_API cudaError_t cudaPeekAtLastError(void);
PFAT_CUDART_API cudaError_t cudaDriverGetVersion(int *version);
PFAT_CUDART_API cudaError_t cudaRuntimeGetVersion(int *version);
PFAT_CUDART_API cudaError_t cudaProfilerStart(void);
PFAT_CUDART_API cudaError_t cudaProfilerStop(void);

/* ---- Devices ---- */

PFAT_CUDART_API cudaError_t cudaGetDeviceCount(int *count);
PFAT_CUDART_API cudaError_t cudaGetDevice(int *device);
PFAT_CUDART_API cudaError_t cudaSetDevice(int device);
PFAT_CUDART_LACKS cudaError_t cudaChooseDevice(int *device, const cudaDeviceProp *wanted);
PFAT_CUDART_API cudaError_t cudaGetDeviceFlags(unsigned *flags);
PFAT_CUDART_API cudaError_t cudaSetDeviceFlags(unsigned flags);
PFAT_CUDART_API cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device);
PFAT_CUDART_API cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int device);
PFAT_CUDART_API cudaError_t cudaDeviceGetPCIBusId(char *text, int size, int device);
PFAT_CUDART_API cudaError_t cudaDeviceGetLimit(size_t *value, cudaLimit limit);
PFAT_CUDART_API cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value);
PFAT_CUDART_API cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache *preference);
PFAT_CUDART_API cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference);
PFAT_CUDART_API cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig banks);
PFAT_CUDART_API cudaError_t cudaDeviceGetStreamPriorityRange(int *least, int *greatest);
PFAT_CUDART_API cudaError_t cudaDeviceCanAccessPeer(int *can, int device, int peer);
PFAT_CUDART_API cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags);
PFAT_CUDART_API cudaError_t cudaDeviceDisablePeerAccess(int peer);
PFAT_CUDART_LACKS cudaError_t cudaDeviceGetP2PAttribute(int *value, cudaDeviceP2PAttr attribute, int from,
                                                        int to);
PFAT_CUDART_API cudaError_t cudaDeviceSynchronize(void);
PFAT_CUDART_API cudaError_t cudaDeviceReset(void);
PFAT_CUDART_LACKS cudaError_t cudaCtxResetPersistingL2Cache(void);
PFAT_CUDART_API cudaError_t cudaThreadSynchronize(void);
PFAT_CUDART_API cudaError_t cudaThreadExit(void);

/* ---- Allocation ---- */

PFAT_CUDART_API cudaError_t cudaMalloc(void **address, size_t size);
PFAT_CUDART_API cudaError_t cudaMallocManaged(void **address, size_t size,
                                              unsigned flags PFAT_DEFAULT(cudaMemAttachGlobal));
PFAT_CUDART_API cudaError_t cudaMallocPitch(void **address, size_t *pitch, size_t width, size_t height);
PFAT_CUDART_API cudaError_t cudaMalloc3D(cudaPitchedPtr *address, cudaExtent extent);
PFAT_CUDART_API cudaError_t cudaMallocHost(void **address, size_t size);
PFAT_CUDART_API cudaError_t cudaHostAlloc(void **address, size_t size, unsigned flags);
PFAT_CUDART_API cudaError_t cudaMallocAsync(void **address, size_t size, cudaStream_t stream);
PFAT_CUDART_API cudaError_t cudaMallocFromPoolAsync(void **address, size_t size, cudaMemPool_t pool,
                                                    cudaStream_t stream);
PFAT_CUDART_API cudaError_t cudaFree(void *address);
PFAT_CUDART_API cudaError_t cudaFreeHost(void *address);
PFAT_CUDART_API cudaError_t cudaFreeAsync(void *address, cudaStream_t stream);
PFAT_CUDART_API cudaError_t cudaHostRegister(void *address, size_t size, unsigned flags);
PFAT_CUDART_API cudaError_t cudaHostUnregister(void *address);
PFAT_CUDART_API cudaError_t cudaHostGetDevicePointer(void **on_device, void *on_host, unsigned flags);
PFAT_CUDART_API cudaError_t cudaHostGetFlags(unsigned *flags, void *address);
PFAT_CUDART_API cudaError_t cudaMemGetInfo(size_t *available, size_t *total);
PFAT_CUDART_API cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *attributes, const void *address);
PFAT_CUDART_API cudaError_t cudaMemAdvise(const void *address, size_t size, cudaMemoryAdvise advice,
                                          cudaMemLocation location);
PFAT_CUDART_API cudaError_t cudaMemPrefetchAsync(const void *address, size_t size, cudaMemLocation location,
                                                 unsigned flags, cudaStream_t stream PFAT_DEFAULT(nullptr));
PFAT_CUDART_API cudaError_t cudaGetSymbolAddress(void **address, const void *symbol);
PFAT_CUDART_API cudaError_t cudaGetSymbolSize(size_t *size, const void *symbol);
PFAT_CUDART_API cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t *pool, int device);
PFAT_CUDART_API cudaError_t cudaDeviceGetMemPool(cudaMemPool_t *pool, int device);
PFAT_CUDART_LACKS cudaError_t cudaDeviceSetMemPool(int device, cudaMemPool_t pool);
PFAT_CUDART_LACKS cudaError_t cudaMemPoolCreate(cudaMemPool_t *pool, const cudaMemPoolProps *properties);
PFAT_CUDART_LACKS cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool);
PFAT_CUDART_API cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute,
                                                    void *value);
PFAT_CUDART_API cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute,
                                                    void *value);
PFAT_CUDART_LACKS cudaError_t cudaMemPoolSetAccess(cudaMemPool_t pool, const cudaMemAccessDesc *access,
                                                   size_t count);
PFAT_CUDART_API cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t kept);
PFAT_CUDART_LACKS cudaError_t cudaIpcGetMemHandle(cudaIpcMemHandle_t *handle, void *address);
PFAT_CUDART_LACKS cudaError_t cudaIpcOpenMemHandle(void **address, cudaIpcMemHandle_t handle, unsigned flags);
PFAT_CUDART_LACKS cudaError_t cudaIpcCloseMemHandle(void *address);
PFAT_CUDART_LACKS cudaError_t cudaIpcGetEventHandle(cudaIpcEventHandle_t *handle, cudaEvent_t event);
PFAT_CUDART_LACKS cudaError_t cudaIpcOpenEventHandle(cudaEvent_t *event, cudaIpcEventHandle_t handle);

/* ---- Copies and fills ---- */

PFAT_CUDART_API cudaError_t cudaMemcpy(void *to, const void *from, size_t size, cudaMemcpyKind kind);
PFAT_CUDART_API cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, cudaMemcpyKind kind,
                                            cudaStream_t stream PFAT_DEFAULT(nullptr));
PFAT_CUDART_API cudaError_t cudaMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                                         size_t width, size_t height, cudaMemcpyKind kind);
PFAT_CUDART_API cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                                              size_t width, size_t height, cudaMemcpyKind kind,
                                              cudaStream_t stream PFAT_DEFAULT(nullptr));
PFAT_CUDART_API cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms *copy);
PFAT_CUDART_API cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms *copy,
                                              cudaStream_t stream PFAT_DEFAULT(nullptr));
PFAT_CUDART_API cudaError_t cudaMemcpyPeer(void *to, int to_device, const void *from, int from_device,
                                           size_t size);
PFAT_CUDART_API cudaError_t cudaMemcpyPeerAsync(void *to, int to_device, const void *from, int from_device,
                                                size_t size, cudaStream_t stream PFAT_DEFAULT(nullptr));
PFAT_CUDART_API cudaError_t cudaMemcpyToSymbol(const void *symbol, const void *from, size_t size,
                                               size_t offset PFAT_DEFAULT(0),
                                               cudaMemcpyKind kind PFAT_DEFAULT(cudaMemcpyHostToDevice));
PFAT_CUDART_API cudaError_t cudaMemcpyToSymbolAsync(const void *symbol, const void *from, size_t size,
                                                    size_t offset, cudaMemcpyKind kind,
                                                    cudaStream_t stream PFAT_DEFAULT(nullptr));
PFAT_CUDART_API cudaError_t cudaMemcpyFromSymbol(void *to, const void *symbol, size_t size,
                                                 size_t offset PFAT_DEFAULT(0),
                                                 cudaMemcpyKind kind PFAT_DEFAULT(cudaMemcpyDeviceToHost));
PFAT_CUDART_API cudaError_t cudaMemcpyFromSymbolAsync(void *to, const void *symbol, size_t size,
                                                      size_t offset, cudaMemcpyKind kind,
                                                      cudaStream_t stream PFAT_DEFAULT(nullptr));
PFAT_CUDART_API cudaError_t cudaMemset(void *to, int byte, size_t size);
PFAT_CUDART_API cudaError_t cudaMemsetAsync(void *to, int byte, size_t size,
                                            cudaStream_t stream PFAT_DEFAULT(nullptr));
PFAT_CUDART_API cudaError_t cudaMemset2D(void *to, size_t pitch, int byte, size_t width, size_t height);
PFAT_CUDART_API cudaError_t cudaMemset2DAsync(void *to, size_t pitch, int byte, size_t width, size_t height,
                                              cudaStream_t stream PFAT_DEFAULT(nullptr));
PFAT_CUDART_API cudaError_t cudaMemset3D(cudaPitchedPtr to, int byte, cudaExtent extent);
PFAT_CUDART_API cudaError_t cudaMemset3DAsync(cudaPitchedPtr to, int byte, cudaExtent extent,
                                              cudaStream_t stream PFAT_DEFAULT(nullptr));

/* ---- Streams and events ---- */

PFAT_CUDART_API cudaError_t cudaStreamCreate(cudaStream_t *stream);
PFAT_CUDART_API cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags);
PFAT_CUDART_API cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int priority);
PFAT_CUDART_API cudaError_t cudaStreamDestroy(cudaStream_t stream);
PFAT_CUDART_API cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned *flags);
PFAT_CUDART_API cudaError_t cudaStreamGetPriority(cudaStream_t stream, int *priority);
PFAT_CUDART_LACKS cudaError_t cudaStreamGetAttribute(cudaStream_t stream, cudaLaunchAttributeID attribute,
                                                     cudaLaunchAttributeValue *value);
PFAT_CUDART_LACKS cudaError_t cudaStreamSetAttribute(cudaStream_t stream, cudaLaunchAttributeID attribute,
                                                     const cudaLaunchAttributeValue *value);
PFAT_CUDART_API cudaError_t cudaStreamSynchronize(cudaStream_t stream);
PFAT_CUDART_API cudaError_t cudaStreamQuery(cudaStream_t stream);
PFAT_CUDART_API cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event,
                                                unsigned flags PFAT_DEFAULT(0));
PFAT_CUDART_API cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback,
                                                  void *user, unsigned flags);
PFAT_CUDART_API cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void *address,
                                                     size_t size PFAT_DEFAULT(0),
                                                     unsigned flags PFAT_DEFAULT(cudaMemAttachSingle));
PFAT_CUDART_API cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void *user);
PFAT_CUDART_API cudaError_t cudaEventCreate(cudaEvent_t *event);
PFAT_CUDART_API cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags);
PFAT_CUDART_API cudaError_t cudaEventDestroy(cudaEvent_t event);
PFAT_CUDART_API cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream PFAT_DEFAULT(nullptr));
PFAT_CUDART_API cudaError_t cudaEventRecordWithFlags(cudaEvent_t event,
                                                     cudaStream_t stream PFAT_DEFAULT(nullptr),
                                                     unsigned flags PFAT_DEFAULT(0));
PFAT_CUDART_API cudaError_t cudaEventSynchronize(cudaEvent_t event);
PFAT_CUDART_API cudaError_t cudaEventQuery(cudaEvent_t event);
PFAT_CUDART_API cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end);

/* ---- Kernels ---- */

PFAT_CUDART_API cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
                                             size_t shared_bytes, cudaStream_t stream);
PFAT_CUDART_API cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *launch, const void *kernel,
                                                void **arguments);
PFAT_CUDART_API cudaError_t cudaLaunchCooperativeKernel(const void *kernel, dim3 grid, dim3 block,
                                                        void **arguments, size_t shared_bytes,
                                                        cudaStream_t stream);
PFAT_CUDART_API cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, const void *kernel);
PFAT_CUDART_API cudaError_t cudaFuncSetAttribute(const void *kernel, cudaFuncAttribute attribute, int value);
PFAT_CUDART_API cudaError_t cudaFuncSetCacheConfig(const void *kernel, cudaFuncCache preference);
PFAT_CUDART_API cudaError_t cudaFuncSetSharedMemConfig(const void *kernel, cudaSharedMemConfig banks);
PFAT_CUDART_API cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *kernel,
                                                                          int threads, size_t shared_bytes);
PFAT_CUDART_API cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    int *blocks, const void *kernel, int threads, size_t shared_bytes, unsigned flags);

/* ---- Graphs ---- */

PFAT_CUDART_API cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode);
PFAT_CUDART_API cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph);
PFAT_CUDART_API cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus *status);
PFAT_CUDART_API cudaError_t cudaGraphCreate(cudaGraph_t *graph, unsigned flags);
PFAT_CUDART_API cudaError_t cudaGraphClone(cudaGraph_t *copy, cudaGraph_t graph);
PFAT_CUDART_API cudaError_t cudaGraphDestroy(cudaGraph_t graph);
PFAT_CUDART_API cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                                   const cudaGraphNode_t *after, size_t count,
                                                   const cudaKernelNodeParams *launch);
PFAT_CUDART_API cudaError_t cudaGraphAddMemcpyNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                                   const cudaGraphNode_t *after, size_t count,
                                                   const cudaMemcpy3DParms *copy);
PFAT_CUDART_API cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t *node, cudaGraph_t graph,
                                                     const cudaGraphNode_t *after, size_t count, void *to,
                                                     const void *from, size_t size, cudaMemcpyKind kind);
PFAT_CUDART_API cudaError_t cudaGraphAddMemsetNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                                   const cudaGraphNode_t *after, size_t count,
                                                   const cudaMemsetParams *fill);
PFAT_CUDART_API cudaError_t cudaGraphAddHostNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                                 const cudaGraphNode_t *after, size_t count,
                                                 const cudaHostNodeParams *call);
PFAT_CUDART_API cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                                  const cudaGraphNode_t *after, size_t count);
PFAT_CUDART_API cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                                       const cudaGraphNode_t *after, size_t count,
                                                       cudaGraph_t child);
PFAT_CUDART_API cudaError_t cudaGraphAddMemAllocNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                                     const cudaGraphNode_t *after, size_t count,
                                                     cudaMemAllocNodeParams *allocation);
PFAT_CUDART_API cudaError_t cudaGraphAddMemFreeNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                                    const cudaGraphNode_t *after, size_t count,
                                                    void *address);
PFAT_CUDART_API cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t *from,
                                                     const cudaGraphNode_t *to,
                                                     const cudaGraphEdgeData *edges, size_t count);
PFAT_CUDART_API cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count);
PFAT_CUDART_API cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count);
PFAT_CUDART_API cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType *type);
PFAT_CUDART_API cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node, cudaKernelNodeParams *launch);
PFAT_CUDART_API cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node,
                                                         const cudaKernelNodeParams *launch);
PFAT_CUDART_LACKS cudaError_t cudaGraphDebugDotPrint(cudaGraph_t graph, const char *path, unsigned flags);
PFAT_CUDART_API cudaError_t cudaGraphInstantiate(cudaGraphExec_t *executable, cudaGraph_t graph,
                                                 unsigned long long flags PFAT_DEFAULT(0));
PFAT_CUDART_API cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *executable, cudaGraph_t graph,
                                                          unsigned long long flags PFAT_DEFAULT(0));
PFAT_CUDART_API cudaError_t cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t stream);
PFAT_CUDART_API cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream);
PFAT_CUDART_API cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph,
                                                cudaGraphExecUpdateResultInfo *result);
PFAT_CUDART_API cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                                             const cudaKernelNodeParams *launch);
PFAT_CUDART_API cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable);
PFAT_CUDART_LACKS cudaError_t cudaDeviceGraphMemTrim(int device);
PFAT_CUDART_LACKS cudaError_t cudaDeviceGetGraphMemAttribute(int device, cudaGraphMemAttributeType attribute,
                                                             void *value);

#endif
