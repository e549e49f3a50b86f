/* Puts commands in a vendor's stream, one by one or as a graph. */
#include <stdlib.h>
#include <string.h>

#include "gpu.h"

typedef struct {
  void *graph, *instance;
  void *faults; /* of the stream that it was last replayed in */
  bool asserts;
  bool is_stale; /* its arguments are out of date for good */
  void *nodes[]; /* each launch's last kernel node, for changing its arguments */
} gpu_graph;

static void list_arguments(const weft_command *command, weft_piece *piece, void **faults, void **arguments) {
  arguments[0] = piece;
  arguments[1] = faults;
  for (size_t i = 0; i < command->kernel->signature.count; i++)
    arguments[2 + i] = command->block + command->kernel->slots[i];
}

static int launch(const gpu_functions *api, void *stream, void *faults, const weft_command *command) {
  const size_t shared = command->kernel->signature.shared_bytes;
  weft_pieces at = {.command = command, .flat_limit = WEFT_FLAT_GROUP_SIZE};
  void *arguments[2 + WEFT_MAX_PARAMETERS];
  list_arguments(command, &at.piece, &faults, arguments);
  int result = 0;
  while (!result && weft_next_piece(&at))
    result =
        api->launch(command->kernel->state, at.blocks[0], at.blocks[1], at.blocks[2], at.threads[0], at.threads[1],
                    at.threads[2], shared > WEFT_FIXED_SHARED_BYTES ? (unsigned)shared : 0, stream, arguments, NULL);
  return result;
}

static weft_status enqueue(gpu_visit gpu, void *stream, void *faults, const weft_command *command) {
  void *to = command->to.base, *from = command->from.base;
  switch (command->action) {
  case WEFT_DO_LAUNCH:
    return weft_gpu_check(gpu.vendor, launch(gpu.api, stream, faults, command), command->kernel->signature.name);
  case WEFT_DO_COPY: return GPU_CALL("a copy", copy(to, from, command->bytes, stream));
  case WEFT_DO_WRITE: return GPU_CALL("a write", write(to, from, command->bytes, stream));
  case WEFT_DO_READ: return GPU_CALL("a read", read(to, from, command->bytes, stream));
  default: return GPU_CALL("a fill", set(to, command->byte, command->bytes, stream));
  }
}

weft_status weft_gpu_submit(weft_stream *stream, const weft_command *commands, size_t count) {
  GPU_VISIT(stream->object.device);
  for (size_t i = 0; i < count; i++) WEFT_TRY(enqueue(gpu, stream->native, stream->faults, &commands[i]));
  return WEFT_OK;
}

static weft_status capture(gpu_visit gpu, void *stream, gpu_graph *graph, const weft_command *commands, size_t count) {
  WEFT_TRY(GPU_CALL("capturing a graph", capture_begin(stream, GPU_CAPTURE_RELAXED)));
  weft_status status = WEFT_OK;
  for (size_t i = 0; status == WEFT_OK && i < count; i++) {
    status = enqueue(gpu, stream, graph->faults, &commands[i]);
    if (status != WEFT_OK || commands[i].action != WEFT_DO_LAUNCH) continue;
    int capturing;
    unsigned long long id;
    void *whole, *const *last;
    size_t ends = 0;
    if (!gpu.vendor->is_hip && gpu.api->capture_info(stream, &capturing, &id, &whole, &last, &ends) == 0 && ends == 1)
      graph->nodes[i] = last[0];
    graph->asserts |= commands[i].kernel->module->asserts;
  }
  const int result = gpu.api->capture_end(stream, &graph->graph);
  WEFT_TRY(status);
  WEFT_TRY(weft_gpu_check(gpu.vendor, result, "capturing a graph"));
  return GPU_CALL("building a graph", graph_instantiate(&graph->instance, graph->graph, 0));
}

static bool update_node(gpu_visit gpu, gpu_graph *graph, void *node, const weft_command *command) {
  weft_pieces at = {.command = command, .flat_limit = WEFT_FLAT_GROUP_SIZE};
  void *arguments[2 + WEFT_MAX_PARAMETERS], *parameters[CUDA_NODE_BYTES / sizeof(void *)] = {NULL};
  weft_next_piece(&at);
  weft_piece only = at.piece;
  if (!node || weft_next_piece(&at) || gpu.api->node_get(node, parameters) != 0) return false;
  list_arguments(command, &only, &graph->faults, arguments);
  parameters[CUDA_NODE_ARGUMENTS / sizeof(void *)] = arguments;
  parameters[CUDA_NODE_EXTRA / sizeof(void *)] = NULL;
  return gpu.api->node_set(graph->instance, node, parameters) == 0;
}

/* False if the graph cannot be brought up to date. */
static bool update(gpu_visit gpu, gpu_graph *graph, void *faults, const weft_command *commands, size_t count) {
  const bool moved = graph->asserts && graph->faults != faults;
  graph->faults = faults;
  for (size_t i = 0; i < count; i++) {
    const weft_command *command = &commands[i];
    const bool stale =
        command->changed || (moved && command->action == WEFT_DO_LAUNCH && command->kernel->module->asserts);
    if (stale && !update_node(gpu, graph, graph->nodes[i], command)) return false;
  }
  return true;
}

void weft_gpu_graph_destroy(weft_device *device, void *native) {
  GPU_VISIT(device);
  gpu_graph *graph = native;
  if (graph->instance) gpu.api->instance_destroy(graph->instance);
  if (graph->graph) gpu.api->graph_destroy(graph->graph);
  free(graph);
}

weft_status weft_gpu_replay(weft_stream *stream, void **native, const weft_command *commands, size_t count) {
  weft_device *device = stream->object.device;
  gpu_device *self = device->target.state;
  GPU_VISIT(device);
  gpu_graph *graph = *native;
  if (graph && (!graph->instance || graph->is_stale || !update(gpu, graph, stream->faults, commands, count))) {
    /* HIP takes more device memory at each change of a node, and keeps it as long as the graph. */
    if ((graph->is_stale = gpu.vendor->is_hip)) return weft_gpu_submit(stream, commands, count);
    weft_drain(device);
    weft_gpu_graph_destroy(device, graph);
    graph = NULL;
  }
  if (!graph) {
    if (!(*native = graph = weft_allocate(1, sizeof *graph + count * sizeof(void *)))) return WEFT_NO_MEMORY;
    graph->faults = stream->faults;
    pthread_mutex_lock(&self->lock);
    const weft_status status = capture(gpu, self->stream, graph, commands, count);
    pthread_mutex_unlock(&self->lock);
    WEFT_TRY(status);
  }
  return GPU_CALL("replaying a graph", graph_launch(graph->instance, stream->native));
}
