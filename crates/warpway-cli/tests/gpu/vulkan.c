// Stands between the launcher and the real loader, and passes lavapipe off as a separate GPU that allows 64
// allocations and 5 groups along each axis. The words in MOCK_VULKAN change it further.

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan_core.h>

static PFN_vkGetInstanceProcAddr real;
static VkInstance instance;
static atomic_int allocations, submissions, pipelines_from_cache;

#define REAL(name) ((PFN_##name)real(instance, #name))

static int has(const char *word) { return getenv("MOCK_VULKAN") && strstr(getenv("MOCK_VULKAN"), word); }

static void *find(void *chain, VkStructureType type) {
  VkBaseOutStructure *it = chain;
  while (it && it->sType != type) it = it->pNext;
  return it;
}

static void GetPhysicalDeviceProperties(VkPhysicalDevice device, VkPhysicalDeviceProperties *out) {
  REAL(vkGetPhysicalDeviceProperties)(device, out);
  out->deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
  strcpy(out->deviceName, "Mock");
  for (int axis = 0; axis < 3; axis++) out->limits.maxComputeWorkGroupCount[axis] = 5;
}

static void GetPhysicalDeviceProperties2(VkPhysicalDevice device, VkPhysicalDeviceProperties2 *out) {
  REAL(vkGetPhysicalDeviceProperties2)(device, out);
  VkPhysicalDeviceVulkan12Properties *it = find(out, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES);
  strcpy(it->driverInfo, has("old") ? "Mesa 22.3.6" : "Mesa 26");
  it->shaderDenormPreserveFloat32 = has("keeps");
}

static void GetPhysicalDeviceFeatures(VkPhysicalDevice device, VkPhysicalDeviceFeatures *out) {
  REAL(vkGetPhysicalDeviceFeatures)(device, out);
  out->shaderFloat64 = !has("no-doubles");
  out->shaderInt64 = !has("no-longs");
}

static VkResult AllocateMemory(VkDevice device, const VkMemoryAllocateInfo *info, const VkAllocationCallbacks *allocator,
                               VkDeviceMemory *out) {
  if (allocations >= 64) return VK_ERROR_TOO_MANY_OBJECTS;
  allocations++;
  return REAL(vkAllocateMemory)(device, info, allocator, out);
}

static void FreeMemory(VkDevice device, VkDeviceMemory memory, const VkAllocationCallbacks *allocator) {
  allocations--;
  REAL(vkFreeMemory)(device, memory, allocator);
}

static VkResult CreatePipelineCache(VkDevice device, const VkPipelineCacheCreateInfo *info,
                                    const VkAllocationCallbacks *allocator, VkPipelineCache *out) {
  pipelines_from_cache += info->initialDataSize > 0;
  return REAL(vkCreatePipelineCache)(device, info, allocator, out);
}

static VkResult QueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo *infos, VkFence fence) {
  submissions++;
  if (has("lost")) return VK_ERROR_DEVICE_LOST;
  return REAL(vkQueueSubmit)(queue, count, infos, fence);
}

__attribute__((destructor)) static void report(void) {
  fprintf(stderr, "mock: submissions %d\nmock: pipelines from the cache %d\n", submissions, pipelines_from_cache);
}

#define OURS(own) if (!strcmp(name, "vk" #own)) return (PFN_vkVoidFunction)own;

static PFN_vkVoidFunction GetDeviceProcAddr(VkDevice device, const char *name) {
  OURS(AllocateMemory) OURS(FreeMemory) OURS(CreatePipelineCache) OURS(QueueSubmit)
  return REAL(vkGetDeviceProcAddr)(device, name);
}

PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance own, const char *name) {
  if (!real) real = (PFN_vkGetInstanceProcAddr)dlsym(dlopen(REAL_LOADER, RTLD_NOW | RTLD_DEEPBIND), "vkGetInstanceProcAddr");
  if (own) instance = own;
  OURS(GetPhysicalDeviceProperties) OURS(GetPhysicalDeviceProperties2) OURS(GetPhysicalDeviceFeatures) OURS(GetDeviceProcAddr)
  return real(own, name);
}
