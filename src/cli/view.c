// `hyb view`: serves the live page until it is interrupted.
#include "cli/pictures.h"
#include "lab/live.h"
#include "picture/page.h"

#include <sys/random.h>

enum { TOKEN_BYTES = 16, NAP_MICROSECONDS = 50000 };

static char *make_token(void)
{
    guchar bytes[TOKEN_BYTES];
    if (getentropy(bytes, sizeof bytes) != 0) {
        return NULL;
    }
    return g_compute_checksum_for_data(G_CHECKSUM_SHA1, bytes, sizeof bytes);
}

static char *address_of(int port, const char *token)
{
    return g_strdup_printf("http://127.0.0.1:%d/?token=%s", port, token);
}

// Other users can read a command line, so the browser is given a ticket that serves once. The
// address has been printed, so nothing is lost if there is no browser.
static void open_browser(int port, const char *ticket)
{
    g_autofree char *address = address_of(port, ticket);
    const char *chosen = g_getenv("BROWSER");
    bool desktop = g_getenv("DISPLAY") || g_getenv("WAYLAND_DISPLAY");
    if ((chosen && *chosen) || desktop) {
        const char *command[] = {chosen && *chosen ? chosen : "xdg-open", address, NULL};
        g_spawn_async(NULL, (char **)command, NULL,
                      G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL,
                      NULL, NULL, NULL, NULL);
    }
}

static Outcome serve(Console *console, const Options *options, Live *live, int port)
{
    const Media *media = media_load(console->diagnostics);
    if (!media) {
        return OUTCOME_REFUSED;
    }
    g_autofree char *token = make_token();
    g_autofree char *ticket = make_token();
    Server *server = token && ticket ? media->serve(&port, token, ticket, live_answer, live) : NULL;
    if (!server) {
        console_refuse(console, "cannot listen on port %d of 127.0.0.1", port);
        diagnostics_hint(console->diagnostics, "without --port, a free one is taken");
        return OUTCOME_REFUSED;
    }
    g_autofree char *address = address_of(port, token);
    g_autofree char *line = g_strconcat(address, "\n", NULL);
    console_write(console, line);
    console_say(console, "Saving %s reloads the page. Ctrl-C ends.", options_files(options)[0]);
    if (!option_text(options, "no-browser")) {
        open_browser(port, ticket);
    }
    while (!interrupt_pending()) {
        g_usleep(NAP_MICROSECONDS);
    }
    live_halt(live);
    media->stop(server);
    interrupt_clear(); // it is the usual way to end
    return OUTCOME_DONE;
}

Outcome command_view(Console *console, const Options *options)
{
    Lab *lab = console->lab;
    Request request = command_request(options);
    double port = 0;
    g_autoptr(GArray) named = g_array_new(false, false, sizeof(Argument));
    if (!option_number(console, options, "port", 1, 65535, true, &port) ||
        !picture_arguments(console, options, lab->session, named)) {
        return OUTCOME_REFUSED;
    }
    Arguments arguments = {.items = ITEMS(named, Argument), .count = LENGTH(named)};
    g_auto(Look) look = {0};
    if (!look_read(lab->session, &arguments, LOOK_ANIMATE, &look)) {
        return lab_take_failure(lab);
    }
    // What is wrong within the file is shown in the page, where it can be watched as it is mended.
    if (!g_file_test(request.path, G_FILE_TEST_IS_REGULAR)) {
        return console_refuse(console, "there is no file %s to watch", request.path);
    }
    g_autofree char *script = page_load_script(console->diagnostics);
    if (!script) {
        return OUTCOME_REFUSED;
    }
    Live *live = live_new(&request, lab->overrides, &look, script, lab->time_limit);
    Outcome outcome = serve(console, options, live, (int)port);
    live_free(live);
    return outcome;
}
