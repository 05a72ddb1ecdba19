// A job from a request, by qsub's own options. Its only files are those that came with it.

#include <openssl/evp.h>

#include "cli/campaign/sweep_draft.hpp"
#include "cli/client/submit_common.hpp"
#include "cli/files/uploading.hpp"
#include "core/job_files.hpp"
#include "core/limits.hpp"
#include "core/staging.hpp"
#include "core/submission.hpp"
#include "web/call.hpp"
#include "wire/accounts.hpp"

namespace nightjar {
namespace {

struct Upload {
  std::string content;
  bool is_executable = false;
  bool is_spoken_for = false;  // By an option, or as the script.
};

std::string from_base64(const std::string& encoded) {
  std::string bytes(encoded.size(), '\0');
  const std::unique_ptr<EVP_ENCODE_CTX, void (*)(EVP_ENCODE_CTX*)> decoder(EVP_ENCODE_CTX_new(), EVP_ENCODE_CTX_free);
  auto* const out = reinterpret_cast<unsigned char*>(bytes.data());
  int size = 0;
  int rest = 0;
  EVP_DecodeInit(decoder.get());
  // The library would take a dash for the end.
  if (encoded.contains('-') ||
      EVP_DecodeUpdate(decoder.get(), out, &size, reinterpret_cast<const unsigned char*>(encoded.data()),
                       static_cast<int>(encoded.size())) < 0 ||
      EVP_DecodeFinal(decoder.get(), out + size, &rest) < 0)
    throw InputError("`base64` must be in base 64, with the standard alphabet and padding");
  return bytes.substr(0, static_cast<std::size_t>(size) + static_cast<std::size_t>(rest));
}

std::map<std::string, Upload> uploads_in(const json::object& body) {
  std::map<std::string, Upload> uploads;
  if (std::ssize(list_field(body, "inputs")) > limits::staged_files)
    throw InputError(formatted("a job may have at most {} inputs", limits::staged_files));
  for (const json::value& item : list_field(body, "inputs")) {
    if (!item.is_object()) throw InputError("each of `inputs` must be an object");
    const json::object& input = item.get_object();
    check_keys(input, {"name", "content", "base64", "executable"});
    const std::string name = text_field(input, "name").value_or("");
    const auto content = text_field(input, "content");
    const auto encoded = text_field(input, "base64");
    const json::value* const executable = input.if_contains("executable");
    if (!is_inner_path(name))
      throw InputError(cited(name) + " is no name for an input; give one such as data/table.csv");
    if (content.has_value() == encoded.has_value())
      throw InputError(cited(name) + " needs either `content` or `base64`");
    if (executable != nullptr && !executable->is_bool()) throw InputError("`executable` must be true or false");
    if (!uploads
             .try_emplace(name, content ? *content : from_base64(*encoded),
                          executable != nullptr && executable->get_bool())
             .second)
      throw InputError("two inputs are called " + cited(name));
  }
  for (const auto& [name, upload] : uploads) {
    if (const auto within = uploads.lower_bound(name + '/');
        within != uploads.end() && within->first.starts_with(name + '/'))
      throw InputError(cited(name) + " cannot be both a file and a folder");
  }
  return uploads;
}

void refuse_local_options(Draft& draft) {
  for (const auto& [option, is_given, reason] :
       {std::tuple("-V", draft.export_all, "there is no environment to pass on; use -v NAME=VALUE"),
        std::tuple("--dir", !draft.cluster.empty(), "a request goes to the cluster that serves it"),
        std::tuple("-sync", draft.sync, "a request does not wait; follow /api/v1/events"),
        std::tuple("-help", draft.help, "see the manual of qsub"),
        std::tuple("--dry-run", draft.sweep.dry_run, "use -verify")}) {
    const std::string& place = draft.places[option];
    if (is_given && !place.starts_with(site_defaults_origin))
      throw InputError(formatted("{}{}{}: {}", place, place.empty() ? "" : ": ", option, reason));
  }
  refuse_qrsh_options(draft);
  draft.export_all = false;
}

class RemoteSubmission {
 public:
  RemoteSubmission(Call& call, const json::object& body)
      : call_(call), script_(text_field(body, "script")), uploads_(uploads_in(body)) {
    for (const json::value& word : list_field(body, "args")) {
      if (!word.is_string()) throw InputError("each of `args` must be a string");
      words_.emplace_back(word.get_string());
    }
    const Account account = find_account(call.self.identity().uid()).value_or(Account());
    variables_ = {"HOME=" + account.home, "LOGNAME=" + account.name, "SHELL=" + account.shell};
    context_ = {.directory = account.home,
                .host = host_name(),
                .environment = {variables_.begin(), variables_.end()},
                .now = wall_clock(),
                .is_remote = true};
    context_.read = [this](const std::string& path) {
      if (path.empty() && script_.value_or("").empty())
        throw InputError("give a `script`, or -b y and a command in `args`");
      has_read_script_ = has_read_script_ || path.empty();
      return path.empty() ? script_.value() : upload_at(path).content;
    };
  }

  wire::Reply send(wire::Request request) {
    for (;;) {
      Draft draft = drafted();
      wire::Submit& submit = *request.mutable_submit() = request_for(draft, context_);
      for (Input& input : *draft.spec.mutable_inputs()) {
        if (!submit.dry_run()) *input.mutable_bundle() = store(upload_at(input.path()));
      }
      *submit.mutable_spec() = draft.spec;
      wire::Reply reply = call_.connection.ask(request);
      if (!reply.has_site_defaults()) return reply;
      context_.site_defaults = reply.site_defaults();
    }
  }

 private:
  Draft drafted() {
    // Parsed, options and YAML take hundreds of times their size.
    const auto own_turn =
        call_.places.take("submissions of " + call_.self.identity().name(), 1, Connection::usual_patience);
    const auto turn = call_.places.take("submissions", 2, Connection::usual_patience);
    for (auto& [name, upload] : uploads_) upload.is_spoken_for = false;
    Draft draft = draft_job(words_, context_);
    refuse_local_options(draft);
    if (script_ && !has_read_script_)
      throw InputError(
          "there is a `script`, and `args` names another thing to run; put - before the script's arguments");
    if (!draft.sweep.first_given.empty()) {
      SweepMaker([this](const std::string& path, std::size_t most) {
        if (upload_at(path).content.size() > most)
          throw InputError(
              formatted("{} is over the limit of {}", cited(path), format_bytes(static_cast<Bytes>(most))));
        return upload_at(path).content;
      }).make(draft);
    }
    for (const Input& input : draft.spec.inputs()) {
      if (input.per_task()) throw InputError("an uploaded input serves every task, so its name cannot have $TASK_ID");
      std::ignore = upload_at(input.path());
    }
    for (const auto& [name, upload] : uploads_) {
      if (upload.is_spoken_for) continue;
      Input& input = *draft.spec.add_inputs();
      input.set_path(path_from(context_.directory, name));
      input.set_name(name);
      if (draft.spec.directory().empty()) draft.spec.set_directory(context_.directory);
    }
    return draft;
  }

  const Upload& upload_at(const std::string& path) {
    const std::string home = context_.directory + (context_.directory.ends_with('/') ? "" : "/");
    const std::string name = path.substr(path.starts_with(home) ? home.size() : path.starts_with("./") ? 2 : 0);
    if (const auto found = uploads_.find(name); found != uploads_.end())
      return found->second.is_spoken_for = true, found->second;
    throw InputError(
        formatted("{} is not among the request's `inputs`, and the server's own files are not read", cited(path)));
  }

  Bundle store(const Upload& file) {
    wire::FileRequest place;
    place.set_ticket(Digest().add(file.is_executable ? "x" : "-").add(file.content).finish());
    return upload(store_behind(call_.connection), place,
                  [&](const Sink& sink) { return pack_file(file.content, file.is_executable, sink); });
  }

  Call& call_;
  std::optional<std::string> script_;
  bool has_read_script_ = false;
  std::map<std::string, Upload> uploads_;
  std::vector<std::string> words_;
  std::vector<std::string> variables_;
  SubmitContext context_;
};

}  // namespace

void submit_job(Call& call) {
  if (call.self.read_only()) throw InputError(Fault::forbidden, "this token is read-only");
  const json::object body = call.body({"script", "args", "inputs", "idempotency_key"});
  const wire::Reply reply =
      RemoteSubmission(call, body).send(call.change(text_field(body, "idempotency_key").value_or("")));
  if (reply.has_descriptions()) return call.answer(to_json(reply.descriptions().jobs(0)));
  json::object answer{{"id", reply.submitted().job()}};
  if (!reply.submitted().warnings().empty()) answer["warnings"] = texts(reply.submitted().warnings());
  call.answer_with(answer, 201);
  call.http.set_header("Location", formatted("/api/v1/jobs/{}", reply.submitted().job()));
}

}  // namespace nightjar
