/* What the compiler made of a kernel. */
#include "roofline/compiled/compiled.h"
#include "roofline/describe.h"

static json_t *describe_pass(const HkMachine *machine, const HkCompiled *compiled)
{
    const HkTiming *pass = &compiled->pass;
    return json_pack("{so si so so so so ss}", "iterations", hk_json_number(compiled->version.iterations),
                     "instructions", compiled->version.route.count, "cycles",
                     hk_describe_figure(pass->cycles), "ports", hk_describe_figure(pass->ports), "issue",
                     hk_describe_figure(pass->issue), "recurrence", hk_describe_figure(pass->recurrence),
                     "busiest_port", machine->ports[pass->busiest]);
}

void hk_describe_compiled(json_t *entry, const HkScope *scope, const HkKernel *kernel,
                          const HkCompiled *compiled, int threads)
{
    const HkListing *listing = scope->run->listing;
    const HkMachine *machine = scope->run->machine;
    if (compiled->reason) {
        hk_json_set(entry, "compiled", json_null());
        hk_json_set_text(entry, "compiled_unknown", compiled->reason);
        return;
    }
    json_t *own =
        hk_json_set(entry, "compiled",
                    json_pack("{so so si so ss}", "compiler", hk_json_text(listing->compiler), "flags",
                              hk_json_text(listing->flags), "vector_bits", compiled->version.vector_bits,
                              "cycles", hk_describe_figure(compiled->cycles), "bound", compiled->bound));
    json_object_update_new(own,
                           hk_describe_rate(kernel, compiled->cycles / machine->clock_ghz * 1e-9 / threads));
    hk_json_set_text(own, "call", compiled->call);
    hk_json_set(own, "pass", compiled->call ? json_null() : describe_pass(machine, compiled));
    hk_json_set(own, "interchanged", json_boolean(compiled->version.is_interchanged));
    hk_json_set_number(own, "jammed_rows", MAX(compiled->version.rows, 1));
}
