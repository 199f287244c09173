// A digital controller in C, closed around a hyb model: it balances the pendulum of cart.hyb.
//
//     cc control_loop.c $(pkg-config --cflags --libs hyb) -o control_loop
//     ./control_loop cart.hyb
#include <hyb.h>

#include <stdio.h>

static const double PERIOD = 0.01; // seconds between samples

static const struct {
    const char *name;
    double gain;
} FEEDBACK[] = {{"x", 3}, {"x'", 5}, {"θ", 45}, {"θ'", 10}};

static void tell(void *context, const HybEvent *event)
{
    (void)context;
    if (*event->label) {
        printf("t = %.4f: %s\n", event->time, event->label);
    }
}

// Reads the sensors, and sets the force that holds until the next sample.
static HybStatus control(Hyb *hyb)
{
    double force = 0;
    for (size_t i = 0; i < sizeof FEEDBACK / sizeof *FEEDBACK; i++) {
        double value = 0;
        if (hyb_get(hyb, FEEDBACK[i].name, &value) != HYB_OK) {
            return HYB_REFUSED;
        }
        force += FEEDBACK[i].gain * value;
    }
    return hyb_set(hyb, "force", force);
}

int main(int argc, char **argv)
{
    Hyb *hyb = hyb_new();
    hyb_set_callbacks(hyb, &(HybCallbacks){.event = tell});
    HybStatus status = hyb_load(hyb, argc > 1 ? argv[1] : "cart.hyb", NULL);
    if (status == HYB_OK) {
        status = hyb_start(hyb);
    }
    for (int tick = 1; status == HYB_OK; tick++) {
        status = control(hyb);
        if (status == HYB_OK) {
            status = hyb_advance(hyb, tick * PERIOD);
        }
    }
    double angle = 0;
    if (status == HYB_ENDED && hyb_get(hyb, "θ", &angle) == HYB_OK) {
        printf("t = %.4f: the angle is %.1e\n", hyb_time(hyb), angle);
    }
    (void)fputs(hyb_messages(hyb), stderr);
    hyb_free(hyb);
    return status != HYB_ENDED;
}
