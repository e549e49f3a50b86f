/* Modules: source and defines, to a binary by way of the cache, to loaded kernels. */
#include "core.h"

static void destroy_module(weft_object *object) {
  weft_module *module = (weft_module *)object;
  if (module->kernels) WEFT_BACKEND(module)->unload(module);
  weft_free_signatures(module->kernels, module->count);
  free(module->name);
}

static weft_status load(weft_module *module, weft_binary *binary) {
  weft_status status = weft_read_signatures(binary, &module->kernels, &module->count);
  for (size_t i = 0; i < module->count; i++) module->kernels[i].module = module;
  if (status == WEFT_OK) status = WEFT_BACKEND(module)->load(module, binary);
  weft_binary_free(binary);
  return status == WEFT_OK ? WEFT_OK : weft_fail(status, "%s does not load: %s", module->name, weft_error());
}

static weft_status build(weft_module *module, const weft_source *source, bool *compiled) {
  const weft_device *device = module->object.device;
  const weft_target *target = &device->target;
  weft_hash key = weft_hash_bytes(device->prelude->hash, source->text, strlen(source->text));
  key = weft_hash_bytes(key, &source->fast_math, sizeof source->fast_math);
  module->asserts = strstr(source->text, "ASSERT");

  weft_binary binary = {0};
  if (weft_cache_read(key, target->compiler, &binary)) return load(module, &binary);
  if (!*target->compiler)
    return weft_fail(WEFT_UNAVAILABLE, "%s is not in the cache, and %s cannot compile it: %s", module->name,
                     target->traits.info.spec, target->traits.info.problem);
  const weft_status status = target->backend->compile(target, source, &binary);
  if (status != WEFT_OK) {
    weft_binary_free(&binary);
    return status;
  }
  *compiled = true;
  weft_cache_write(key, target->compiler, &binary);
  return load(module, &binary);
}

static weft_module *create_module(weft_device *device, const weft_file *file, const weft_file *files,
                                  const char *options) {
  if (weft_check_device(device) != WEFT_OK) return NULL;
  if (!file->name || (!file->text && !file->path)) {
    weft_fail(WEFT_INVALID, "a module's path or text is NULL");
    return NULL;
  }
  weft_module *module = weft_allocate(1, sizeof *module);
  if (!module) return NULL;
  weft_adopt(device, &module->object, WEFT_MODULE, destroy_module);
  weft_source source = {0};
  const int64_t start = weft_now();
  bool compiled = false;
  const bool built = (module->name = weft_format("%s", file->name)) &&
                     weft_source_create(&device->target, device->prelude, file, files, options, &source) == WEFT_OK &&
                     build(module, &source, &compiled) == WEFT_OK;
  free((void *)source.text);
  if (built && device->profile) weft_profile_module(device->profile, module->name, compiled, module->count, start);
  if (!built) weft_release(&module->object);
  return built ? module : NULL;
}

weft_module *weft_module_load(weft_device *device, const char *path, const char *options) {
  return create_module(device, &(weft_file){path, NULL, path}, NULL, options);
}

weft_module *weft_module_from_string(weft_device *device, const char *name, const char *text, const char *options) {
  return create_module(device, &(weft_file){name ? name : "<string>", text, NULL}, NULL, options);
}

weft_module *weft_module_from_files(weft_device *device, const weft_file *files, const char *name,
                                    const char *options) {
  const weft_file *file = weft_find_file(files, name);
  return file ? create_module(device, file, files, options) : NULL;
}

void weft_module_destroy(weft_module *module) { weft_retire(module); }

weft_kernel *weft_module_kernel(weft_module *module, const char *name) {
  if (weft_check_object(module, "module") != WEFT_OK) return NULL;
  if (!name) name = "NULL";
  for (size_t i = 0; i < module->count; i++)
    if (strcmp(module->kernels[i].signature.name, name) == 0) return &module->kernels[i];
  weft_fail(WEFT_INVALID, "%s has no kernel \"%s\"; it has%s", module->name, name, module->count ? "" : " none");
  for (size_t i = 0; i < module->count; i++)
    weft_fail(WEFT_INVALID, "%s%s %s", weft_error(), i ? "," : "", module->kernels[i].signature.name);
  return NULL;
}

weft_kernel *weft_module_kernel_at(weft_module *module, size_t index) {
  return weft_check_object(module, "module") == WEFT_OK && index < module->count ? &module->kernels[index] : NULL;
}

const weft_signature *weft_kernel_signature(const weft_kernel *kernel) {
  if (!kernel) weft_fail_null("kernel");
  return kernel ? &kernel->signature : NULL;
}

typedef struct weft_builtin {
  struct weft_builtin *next;
  weft_module *module;
  char options[];
} builtin;

static weft_module *builtin_module(weft_device *device, const char *file, const char *options) {
  for (const builtin *known = device->builtins; known; known = known->next)
    if (strcmp(known->module->name, file) == 0 && strcmp(known->options, options) == 0) return known->module;
  builtin *added = weft_allocate(1, sizeof *added + strlen(options) + 1);
  if (!added || !(added->module = weft_module_from_files(device, weft_core_files, file, options))) {
    free(added);
    return NULL;
  }
  memcpy(added->options, options, strlen(options) + 1);
  added->next = device->builtins;
  device->builtins = added;
  return added->module;
}

weft_kernel *weft_builtin_kernel(weft_device *device, const char *file, const char *options, const char *name) {
  pthread_mutex_lock(&device->builtins_lock);
  weft_module *module = builtin_module(device, file, options);
  pthread_mutex_unlock(&device->builtins_lock);
  return weft_module_kernel(module, name);
}

void weft_free_builtins(weft_device *device) {
  for (builtin *known; (known = device->builtins); free(known)) device->builtins = known->next;
}
