#include "tests/lsp/editor.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>

namespace graft::testing {

using lsp::Dump;

Editor::Editor(const std::vector<std::string>& flags) {
  std::signal(SIGPIPE, SIG_IGN);
  folder.Write(".cache/empty", "");
  std::vector<const char*> words = {GRAFT_PROGRAM, "lsp"};
  for (const std::string& flag : flags) words.push_back(flag.c_str());
  words.push_back(nullptr);
  int in[2];
  int out[2];
  if (pipe2(in, O_CLOEXEC) != 0 || pipe2(out, O_CLOEXEC) != 0) throw std::runtime_error("no pipe");
  server_ = fork();
  if (server_ < 0) throw std::runtime_error("no process");
  if (server_ == 0) {
    dup2(in[0], STDIN_FILENO);
    dup2(out[1], STDOUT_FILENO);
    setenv("XDG_CACHE_HOME", folder.Path(".cache").c_str(), 1);
    execv(words[0], const_cast<char**>(words.data()));
    _exit(127);
  }
  close(in[0]);
  close(out[1]);
  to_server_ = in[1];
  from_server_ = out[0];
}

Editor::~Editor() {
  if (server_ != 0) Leave();
  close(from_server_);
}

int Editor::Leave() {
  close(to_server_);
  int status = 0;
  waitpid(std::exchange(server_, 0), &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

std::vector<pid_t> Editor::Children() const {
  std::vector<pid_t> children;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    std::ifstream stat(entry.path() / "stat");
    pid_t process = 0;
    pid_t parent = 0;
    std::string name;
    char state = 0;
    if (stat >> process >> name >> state >> parent && parent == server_ && state != 'Z')
      children.push_back(process);
  }
  return children;
}

void Editor::Start(const std::string& options, const std::string& capabilities) {
  Request("initialize", {{"rootUri", Uri("")},
                         {"initializationOptions", Json::parse(options)},
                         {"capabilities", Json::parse(capabilities)}});
  Notify("initialized", Json::object());
}

void Editor::Write(std::string_view bytes) const {
  if (write(to_server_, bytes.data(), bytes.size()) != std::ssize(bytes))
    throw std::runtime_error("the server does not read");
}

void Editor::Notify(const std::string& method, const Json& params) const {
  Write(lsp::Framed(Dump({{"jsonrpc", "2.0"}, {"method", method}, {"params", params}})));
}

int Editor::Send(const std::string& method, const Json& params) {
  Write(lsp::Framed(
      Dump({{"jsonrpc", "2.0"}, {"id", ++count_}, {"method", method}, {"params", params}})));
  return count_;
}

void Editor::Hear(const Json& message) {
  if (!message.contains("method")) {
    if (!responses_.emplace(Dump(message.at("id")), message).second)
      throw std::runtime_error("a request is answered twice: " + Dump(message));
    return;
  }
  const std::string method = message["method"];
  const Json& params = At(message, "/params");
  heard[method].push_back(params);
  if (message.contains("id"))
    Write(lsp::Framed(Dump({{"id", message["id"]}, {"result", replies[method]}})));
  if (method == "textDocument/publishDiagnostics" &&
      (!params.contains("version") || params["version"] == versions_[params["uri"]]))
    diagnostics[params["uri"]] = params["diagnostics"];
}

void Editor::WaitUntil(const std::function<bool()>& done) {
  constexpr int kPatienceMs = 120'000;
  while (!done()) {
    if (const auto message = reader_.Next()) {
      Hear(Json::parse(message->value()));
      continue;
    }
    pollfd ready = {from_server_, POLLIN};
    if (poll(&ready, 1, kPatienceMs) <= 0 || !reader_.ReadFrom(from_server_))
      throw std::runtime_error("the server says no more; diagnostics: " + Dump(diagnostics));
  }
}

Json Editor::Response(const Json& id) {
  WaitUntil([&] { return responses_.contains(Dump(id)); });
  return responses_.extract(Dump(id)).mapped();
}

Json Editor::Request(const std::string& method, const Json& params) {
  const Json response = Response(Send(method, params));
  return response.contains("result") ? response["result"] : At(response, "/error/message");
}

void Editor::Open(const std::string& name, const std::string& text) {
  texts[name] = text;
  diagnostics.erase(Uri(name));
  const Json document = {{"uri", Uri(name)}, {"version", ++versions_[Uri(name)]}, {"text", text}};
  Notify("textDocument/didOpen", {{"textDocument", document}});
}

void Editor::Replace(const std::string& name, const std::string& old, const std::string& text) {
  Json params = Place(name, old);
  params["textDocument"]["version"] = ++versions_[Uri(name)];
  params["contentChanges"].push_back({{"range", params["range"]}, {"text", text}});
  texts[name].replace(texts[name].find(old), old.size(), text);
  diagnostics.erase(Uri(name));
  Notify("textDocument/didChange", params);
}

Json Editor::Place(const std::string& name, const std::string& part) const {
  const std::string& text = texts.at(name);
  const size_t at = text.find(part);
  if (at == std::string::npos) throw std::runtime_error("the text has no " + part);
  const Json range = lsp::ToJson(lsp::Lines(text).RangeOf(at, at + part.size()));
  return {{"textDocument", {{"uri", Uri(name)}}}, {"range", range}, {"position", range["start"]}};
}

Json Editor::Ask(const std::string& feature, const std::string& name, const std::string& part) {
  return Request("textDocument/" + feature, Place(name, part));
}

std::string Editor::TextIn(const std::string& name, const Json& range) const {
  const lsp::Lines lines(texts.at(name));
  const auto [start, end] = lsp::RangeOf(range);
  return texts.at(name).substr(lines.OffsetOf(start), lines.OffsetOf(end) - lines.OffsetOf(start));
}

std::string Editor::Edited(const std::string& name, const Json& edits) const {
  std::string text = texts.at(name);
  const lsp::Lines lines(texts.at(name));
  for (size_t i = edits.size(); i-- > 0;) {
    text.replace(lines.OffsetOf(lsp::RangeOf(edits[i]["range"]).start),
                 TextIn(name, edits[i]["range"]).size(), lsp::StringAt(edits[i], "/newText"));
  }
  return text;
}

std::vector<std::string> Editor::Problems(const std::string& name, size_t count) {
  WaitUntil(
      [&] { return diagnostics.contains(Uri(name)) && diagnostics[Uri(name)].size() == count; });
  std::vector<std::string> problems;
  for (const Json& each : diagnostics[Uri(name)])
    problems.push_back(Cat(TextIn(name, each["range"]), " <- ", lsp::StringAt(each, "/message")));
  return problems;
}

std::vector<std::string> Editor::Lenses(const std::string& name) {
  std::vector<std::string> titles;
  for (const Json& lens : Ask("codeLens", name)) {
    titles.push_back(lsp::StringAt(
        lens.contains("command") ? lens : Request("codeLens/resolve", lens), "/command/title"));
  }
  return titles;
}

Json Editor::CommandParams(const std::string& command, const std::string& name,
                           const std::string& item) const {
  return {{"command", command}, {"arguments", Json::array({Uri(name), item})}};
}

}  // namespace graft::testing
