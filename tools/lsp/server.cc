#include "tools/lsp/server.h"

#include <filesystem>

#include "tools/lsp/protocol/commands.h"

namespace graft::lsp {
namespace {

Json Capabilities() {
  Json capabilities = Json::parse(R"json({
    "positionEncoding": "utf-16",
    "textDocumentSync": {"openClose": true, "change": 2, "save": true},
    "completionProvider": {"triggerCharacters": [".", "/", "\""]},
    "signatureHelpProvider": {"triggerCharacters": ["(", ","], "retriggerCharacters": [":", ")"]},
    "hoverProvider": true,
    "definitionProvider": true,
    "referencesProvider": true,
    "documentHighlightProvider": true,
    "renameProvider": {"prepareProvider": true},
    "documentSymbolProvider": true,
    "workspaceSymbolProvider": true,
    "documentFormattingProvider": true,
    "codeActionProvider": true,
    "codeLensProvider": {"resolveProvider": true},
    "workspace": {"workspaceFolders": {"supported": true, "changeNotifications": true}}
  })json");
  capabilities["executeCommandProvider"]["commands"] = Commands::Names();
  return capabilities;
}

// Sets those settings that `json` has. They may lie under the key "graft".
absl::Status Overlay(const Json& json, Settings& settings) {
  const Json& section = json.contains("graft") ? json["graft"] : json;
  const Json& model = At(section, "/model");
  const Json& assume = At(section, "/assume");
  if (!model.is_null() && !model.is_string()) return Invalid("the setting `model` must be a path");
  const auto is_string = [](const Json& item) { return item.is_string(); };
  if (!assume.is_null() &&
      !(assume.is_array() && std::all_of(assume.begin(), assume.end(), is_string)))
    return Invalid("the setting `assume` must be a list of strings");
  if (model.is_string() && !model.get_ref<const std::string&>().empty())
    settings.model = model.get<std::string>();
  if (!assume.empty()) settings.assume = assume.get<std::vector<std::string>>();
  return absl::OkStatus();
}

// What a client sends may be nested to any depth, so none of it is copied or printed whole.
class Server {
 public:
  Server(int input, int output, std::shared_ptr<const Registry> registry)
      : input_(input), writer_(output), workspace_{std::move(registry)} {}

  bool Run() {
    constexpr int kLastWordsMs = 1000;
    while (!exits_ && Step()) {
    }
    writer_.Flush(kLastWordsMs);
    return state_ == State::kShutDown;
  }

 private:
  enum class State : uint8_t { kNew, kServing, kShutDown };
  using Message = std::shared_ptr<const Json>;

  // Waits for something to happen. Returns false if the editor has gone.
  bool Step() {
    jobs_.Launch();
    monitor_.Publish();
    if (!writer_.Flush()) return false;
    std::vector<pollfd> wanted = {{input_, POLLIN}, writer_.Wanted()};
    std::ranges::copy(jobs_.Wanted(), std::back_inserter(wanted));
    if (poll(wanted.data(), wanted.size(), -1) < 0) return errno == EINTR;
    for (const pollfd& ready : std::span(wanted).subspan(2)) jobs_.Hear(ready);
    if (wanted[0].revents == 0) return true;
    const bool goes_on = reader_.ReadFrom(input_);
    while (const auto text = exits_ ? std::nullopt : reader_.Next()) {
      if (text->ok())
        Take(**text);
      else
        client_.Refuse(nullptr, ErrorCode::kParseError, std::string(text->status().message()));
    }
    return goes_on;
  }

  void Take(const std::string& text) {
    const Message message = std::make_shared<const Json>(Json::parse(text, nullptr, false));
    if (message->is_discarded())
      return client_.Refuse(nullptr, ErrorCode::kParseError, "the message is not JSON");
    const Json& id = At(*message, "/id");
    const Json& method = At(*message, "/method");
    const bool has_id = id.is_string() || id.is_number();
    if (!message->contains("method") && (message->contains("result") || message->contains("error")))
      return client_.Hear(*message);
    if (!method.is_string() || (!has_id && !id.is_null())) {
      return client_.Refuse(has_id ? id : Json(), ErrorCode::kInvalidRequest,
                            "a message is an object with a `method`, and perhaps an `id`");
    }
    const std::string name = method.get<std::string>();
    try {
      has_id ? TakeRequest(id, name, message) : TakeNotification(name, At(*message, "/params"));
    } catch (const Json::exception& error) {
      if (has_id) return client_.Refuse(id, ErrorCode::kInvalidParams, error.what());
      client_.Notify("window/logMessage",
                     {{"type", Urgency::kError}, {"message", Cat(name, ": ", error.what())}});
    }
  }

  // ---- Requests.

  void TakeRequest(const Json& id, const std::string& method, const Message& message) {
    const Json& params = At(*message, "/params");
    if (state_ == State::kNew && method == "initialize") return Initialize(id, params);
    if (state_ == State::kNew)
      return client_.Refuse(id, ErrorCode::kServerNotInitialized, "`initialize` must come first");
    if (state_ == State::kShutDown || method == "initialize")
      return client_.Refuse(id, ErrorCode::kInvalidRequest, Cat("it is too late for ", method));
    if (method == "shutdown") return ShutDown(id);
    if (method == "workspace/executeCommand") return commands_.Execute(id, params);
    if (method == "codeLens/resolve") return ResolveLens(id, params);
    const Handler handler = HandlerOf(method);
    if (handler == nullptr)
      return client_.Refuse(id, ErrorCode::kMethodNotFound, Cat("no method is ", method));
    if (method == "textDocument/codeLens") monitor_.LookAtModel();
    Delegate(id, method, handler, message);
  }

  void Initialize(const Json& id, const Json& params) {
    client_.abilities = Abilities::From(At(params, "/capabilities"));
    for (const Json& folder : At(params, "/workspaceFolders")) AddFolder(At(folder, "/uri"));
    if (workspace_.folders.empty()) AddFolder(At(params, "/rootUri"));
    state_ = State::kServing;
    const Json info = {{"name", "graft"}};
    client_.Answer(id, Dump({{"capabilities", Capabilities()}, {"serverInfo", info}}));
    Complain(Overlay(At(params, "/initializationOptions"), first_settings_));
    Configure(Json());
    Project::BuiltIns();  // Each job then finds them parsed.
  }

  void ShutDown(const Json& id) {
    commands_.CancelAll();
    while (!pending_.empty()) Cancel(Json::parse(pending_.begin()->first));
    while (!workspace_.documents.empty()) Close(std::string(workspace_.documents.begin()->first));
    state_ = State::kShutDown;
    client_.Answer(id, "null");
  }

  // Has a job answer the request, for the documents as they are now.
  void Delegate(const Json& id, const std::string& method, Handler handler,
                const Message& message) {
    const Json& params = At(*message, "/params");
    const Findings* findings = method.starts_with("textDocument/")
                                   ? monitor_.Find(StringAt(params, "/textDocument/uri"))
                                   : nullptr;
    if (params.contains("position")) PositionOf(params["position"]);
    const auto work = [handler, message, workspace = workspace_, abilities = client_.abilities,
                       known = findings != nullptr ? *findings
                                                   : Findings()](const Emit& emit) -> absl::Status {
      try {
        GRAFT_ASSIGN(const Json result,
                     handler({workspace, abilities, known, At(*message, "/params")}));
        emit(Dump(result));
      } catch (const Json::exception& error) {
        return Invalid("the parameters are malformed: ", error.what());
      }
      return absl::OkStatus();
    };
    const auto heard = [this, id](const std::string& result) {
      if (pending_.erase(Dump(id)) > 0) client_.Answer(id, result);
    };
    const auto ended = [this, id](const absl::Status& status) {
      if (!status.ok() && pending_.erase(Dump(id)) > 0)
        client_.Refuse(id, ErrorCode::kRequestFailed, std::string(status.message()));
    };
    pending_[Dump(id)] = jobs_.Add({method, /*urgent=*/true, work, heard, ended});
  }

  void ResolveLens(const Json& id, const Json& lens) {
    const TextRange range = RangeOf(lens.at("range"));
    const std::string uri = StringAt(lens, "/data/uri");
    const std::string rule = StringAt(lens, "/data/rule");
    pending_[Dump(id)] = 0;
    monitor_.AwaitTitles(uri, [this, id, range, uri, rule] {
      const Findings* findings = monitor_.Find(uri);
      if (findings == nullptr) return Cancel(id);
      const Json command = CommandOf(findings->TitleOf(rule), kWhyCommand, uri, rule);
      if (pending_.erase(Dump(id)) > 0)
        client_.Answer(id, Dump({{"range", ToJson(range)}, {"command", command}}));
    });
  }

  void Cancel(const Json& id) {
    if (!id.is_primitive()) return;
    commands_.CancelRequest(id);
    const auto pending = pending_.extract(Dump(id));
    if (pending.empty()) return;
    jobs_.Cancel(pending.mapped());
    client_.Refuse(id, ErrorCode::kRequestCancelled, "cancelled");
  }

  // ---- Notifications.

  void TakeNotification(const std::string& method, const Json& params) {
    exits_ = method == "exit";
    if (state_ != State::kServing) return;
    if (method == "initialized") return Subscribe();
    if (method == "$/cancelRequest") return Cancel(params.at("id"));
    if (method == "window/workDoneProgress/cancel")
      return commands_.CancelProgress(StringAt(params, "/token"));
    if (method == "textDocument/didOpen") return Open(params.at("textDocument"));
    if (method == "textDocument/didChange") return Change(params);
    if (method == "textDocument/didClose") return Close(StringAt(params, "/textDocument/uri"));
    if (method == "textDocument/didSave") return monitor_.LookAtModel();
    if (method == "workspace/didChangeConfiguration") {
      if (!At(params, "/settings").empty()) Configure(params["settings"]);
      return AskForSettings();
    }
    if (method == "workspace/didChangeWatchedFiles") {
      for (const Json& change : params.at("changes"))
        monitor_.FileChanged(IdentityOf(PathOf(StringAt(change, "/uri"))));
    }
    if (method == "workspace/didChangeWorkspaceFolders") {
      for (const Json& folder : At(params, "/event/removed"))
        std::erase(workspace_.folders, PathOf(StringAt(folder, "/uri")));
      for (const Json& folder : At(params, "/event/added")) AddFolder(At(folder, "/uri"));
    }
  }

  void AddFolder(const Json& uri) {
    if (uri.is_string()) workspace_.folders.push_back(PathOf(uri.get<std::string>()));
  }

  void Subscribe() {
    AskForSettings();
    if (!client_.abilities.watches_files) return;
    client_.Ask("client/registerCapability", Json::parse(R"({"registrations": [{
      "id": "files", "method": "workspace/didChangeWatchedFiles",
      "registerOptions": {"watchers": [{"globPattern": "**/*.{graft,graph,onnx,tflite,circle,pb}"}]}
    }]})"));
  }

  void AskForSettings() {
    if (!client_.abilities.tells_settings) return;
    client_.Ask("workspace/configuration", Json::parse(R"({"items": [{"section": "graft"}]})"),
                [this](const Json& response) {
                  const Json& sections = At(response, "/result");
                  if (sections.is_array() && !sections.empty() && sections[0].is_object())
                    Configure(sections[0]);
                });
  }

  void Complain(const absl::Status& status) {
    if (!status.ok()) client_.Show(Urgency::kError, std::string(status.message()));
  }

  void Configure(const Json& json) {
    Settings settings = first_settings_;
    Complain(Overlay(json, settings));
    if (!settings.model.empty() && !workspace_.folders.empty())
      settings.model = std::filesystem::path(workspace_.folders[0]) / PathOf(settings.model);
    else
      settings.model = PathOf(settings.model);
    if (settings == workspace_.settings) return;
    workspace_.settings = std::move(settings);
    monitor_.SettingsChanged();
  }

  static int64_t VersionOf(const Json& document) {
    const Json& version = At(document, "/version");
    return version.is_number_integer() ? version.get<int64_t>() : 0;
  }

  void Open(const Json& document) {
    const std::string uri = StringAt(document, "/uri");
    const std::string path = PathOf(uri);
    const Document opened = {path, IdentityOf(path), VersionOf(document),
                             std::make_shared<const std::string>(StringAt(document, "/text"))};
    workspace_.documents[uri] = opened;
    monitor_.DocumentChanged(uri, opened.identity);
  }

  void Change(const Json& params) {
    const std::string uri = StringAt(params, "/textDocument/uri");
    const auto found = workspace_.documents.find(uri);
    if (found == workspace_.documents.end()) return;
    Document& document = found->second;
    std::string text = *document.text;
    for (const Json& change : params.at("contentChanges")) {
      if (At(change, "/range").is_null()) {
        text = StringAt(change, "/text");
        continue;
      }
      const TextRange range = RangeOf(change["range"]);
      const Lines lines(text);
      const size_t begin = lines.OffsetOf(std::min(range.start, range.end));
      const size_t end = lines.OffsetOf(std::max(range.start, range.end));
      text.replace(begin, end - begin, StringAt(change, "/text"));
    }
    const size_t first_change = std::ranges::mismatch(text, *document.text).in1 - text.begin();
    document.version = VersionOf(params["textDocument"]);
    document.text = std::make_shared<const std::string>(std::move(text));
    monitor_.DocumentChanged(uri, document.identity, first_change);
  }

  void Close(const std::string& uri) {
    commands_.CancelDocument(uri);
    if (const auto closed = workspace_.documents.extract(uri))
      monitor_.DocumentChanged(uri, closed.mapped().identity);
  }

  int input_;
  MessageReader reader_;
  MessageWriter writer_;
  Workspace workspace_;
  Settings first_settings_;  // Those of `initialize`, which later ones are laid over.
  Client client_{writer_};
  Jobs jobs_;
  Monitor monitor_{workspace_, jobs_, client_};
  Commands commands_{workspace_, jobs_, client_, monitor_};
  std::map<std::string, Jobs::Id> pending_;  // The requests to be answered, by their ids as JSON.
  State state_ = State::kNew;
  bool exits_ = false;
};

}  // namespace

bool Serve(int input, int output, std::shared_ptr<const Registry> registry) {
  return Server(input, output, std::move(registry)).Run();
}

}  // namespace graft::lsp
