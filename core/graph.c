/* Graphs: a list of checked commands, which a backend replays natively or as one submission. */
#include "core.h"

/* A parameter that takes a variable's value at each replay. */
typedef struct {
  size_t command, parameter;
  weft_arg arg;
} follower;

typedef struct {
  void *items;
  size_t count;
} list;

struct weft_graph {
  weft_object object;
  pthread_mutex_t lock;
  list commands, followers, uses;
  bool asserts;
  void *native;
};

/* Adds a copy of an item. A list's room is its count, rounded up to a power of two. */
static weft_status append(list *to, const void *item, size_t size) {
  if ((to->count & (to->count - 1)) == 0) {
    void *items = reallocarray(to->items, to->count ? 2 * to->count : 1, size);
    if (!items) return weft_out_of_memory();
    to->items = items;
  }
  memcpy((char *)to->items + to->count++ * size, item, size);
  return WEFT_OK;
}

static void destroy_graph(weft_object *object) {
  weft_graph *graph = (weft_graph *)object;
  const weft_command *commands = graph->commands.items;
  if (graph->native) WEFT_BACKEND(graph)->graph_destroy(object->device, graph->native);
  for (size_t i = 0; i < graph->commands.count; i++)
    if (commands[i].action == WEFT_DO_LAUNCH) free(commands[i].block);
  for (size_t i = 0; i < graph->uses.count; i++) weft_release(((weft_object **)graph->uses.items)[i]);
  free(graph->commands.items);
  free(graph->followers.items);
  free(graph->uses.items);
  pthread_mutex_destroy(&graph->lock);
}

static weft_status retain(weft_graph *graph, weft_object *const *uses, size_t count) {
  for (size_t i = 0; i < count; i++) {
    WEFT_TRY(append(&graph->uses, &uses[i], sizeof uses[i]));
    uses[i]->references++;
  }
  return WEFT_OK;
}

weft_status weft_graph_add(weft_graph *graph, const weft_command *command, weft_object *const *uses, size_t count) {
  WEFT_TRY(retain(graph, uses, count));
  WEFT_TRY(append(&graph->commands, command, sizeof *command));
  if (command->action != WEFT_DO_LAUNCH) return WEFT_OK;
  weft_command *added = (weft_command *)graph->commands.items + graph->commands.count - 1;
  if (!(added->block = weft_allocate(command->kernel->block_bytes, 1))) return WEFT_NO_MEMORY;
  memcpy(added->block, command->block, command->kernel->block_bytes);
  graph->asserts |= command->kernel->module->asserts;
  return WEFT_OK;
}

weft_status weft_graph_follow(weft_graph *graph, size_t parameter, const weft_arg *arg) {
  const follower added = {graph->commands.count - 1, parameter, *arg};
  return append(&graph->followers, &added, sizeof added);
}

/* A graph may be replayed beside the stream that recorded it, so the two never share their scratch memory. */
static void drop_scratch(weft_stream *stream) {
  weft_buffer_destroy(stream->scratch);
  stream->scratch = NULL;
}

static weft_status begin(weft_stream *stream) {
  WEFT_TRY(weft_refuse_recording(stream, "the start of another recording"));
  weft_graph *graph = weft_allocate(1, sizeof *graph);
  if (!graph) return WEFT_NO_MEMORY;
  pthread_mutex_init(&graph->lock, NULL);
  weft_adopt(stream->object.device, &graph->object, WEFT_GRAPH, destroy_graph);
  drop_scratch(stream);
  stream->recording = graph;
  return WEFT_OK;
}

weft_status weft_record_begin(weft_stream *stream) {
  WEFT_TRY(weft_enter(stream));
  return weft_leave(stream, begin(stream));
}

weft_graph *weft_record_end(weft_stream *stream) {
  if (weft_check_object(stream, "stream") != WEFT_OK) return NULL;
  pthread_mutex_lock(&stream->lock);
  weft_graph *graph = stream->recording;
  stream->recording = NULL;
  if (graph) drop_scratch(stream);
  if (weft_failure_raise(&stream->failure) != WEFT_OK) {
    weft_release((weft_object *)graph);
    graph = NULL;
  } else if (!graph) {
    weft_fail(WEFT_INVALID, "weft_record_end was called on a stream that is not recording");
  }
  weft_failure_clear(&stream->failure);
  pthread_mutex_unlock(&stream->lock);
  return graph;
}

void weft_graph_destroy(weft_graph *graph) { weft_retire(graph); }

static weft_status record_again(weft_graph *into, const weft_graph *graph) {
  const size_t first = into->commands.count;
  WEFT_TRY(retain(into, graph->uses.items, graph->uses.count));
  for (size_t i = 0; i < graph->commands.count; i++)
    WEFT_TRY(weft_graph_add(into, (weft_command *)graph->commands.items + i, NULL, 0));
  for (size_t i = 0; i < graph->followers.count; i++) {
    follower moved = ((follower *)graph->followers.items)[i];
    moved.command += first;
    WEFT_TRY(append(&into->followers, &moved, sizeof moved));
  }
  return WEFT_OK;
}

static weft_status refresh(weft_command *command, const follower *it) {
  const weft_type type = command->kernel->signature.parameters[it->parameter].type;
  _Alignas(16) char value[WEFT_MAX_BLOCK_BYTES];
  if (weft_convert(&it->arg, type, value) != WEFT_OK) return weft_blame(command->kernel, it->parameter);
  char *slot = command->block + command->kernel->slots[it->parameter];
  command->changed |= memcmp(slot, value, weft_type_size(type)) != 0;
  memcpy(slot, value, weft_type_size(type));
  return WEFT_OK;
}

static weft_status run(weft_stream *stream, weft_graph *graph) {
  const weft_backend *backend = WEFT_BACKEND(stream);
  const follower *followers = graph->followers.items;
  weft_command *commands = graph->commands.items;
  if (!commands) return WEFT_OK;
  for (size_t i = 0; i < graph->followers.count; i++) WEFT_TRY(refresh(&commands[followers[i].command], &followers[i]));
  stream->may_fault |= graph->asserts;
  if (stream->object.device->profile) return weft_profile_submit(stream, commands, graph->commands.count, true);
  WEFT_TRY(WEFT_TRAITS(stream)->native_graphs ? backend->replay(stream, &graph->native, commands, graph->commands.count)
                                              : backend->submit(stream, commands, graph->commands.count));
  for (size_t i = 0; i < graph->followers.count; i++) commands[followers[i].command].changed = false;
  return WEFT_OK;
}

static weft_status replay(weft_stream *stream, weft_graph *graph) {
  if (!graph) return weft_fail_null("graph");
  if (graph->object.device != stream->object.device)
    return weft_fail(WEFT_INVALID, "the graph belongs to another device than the stream");
  pthread_mutex_lock(&graph->lock);
  const weft_status status = stream->recording ? record_again(stream->recording, graph) : run(stream, graph);
  pthread_mutex_unlock(&graph->lock);
  return status;
}

weft_status weft_replay(weft_stream *stream, weft_graph *graph) {
  WEFT_TRY(weft_enter(stream));
  return weft_leave(stream, replay(stream, graph));
}
