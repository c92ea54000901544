// Keeps one small instance of each kind that the search finds, for a proof to start from.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/program/program.h"
#include "tools/prove/cases/form.h"

namespace graft::prove {

class Seeds {
 public:
  explicit Seeds(const Rule& rule) : rule_(rule) {}

  void Offer(const verify::Case& instance);

  // Returns the forms, with their inputs free. First comes one of each structure, and among those
  // the commonest structure; the others differ in their types, ranks, parameters or opsets.
  std::vector<Form> Take();
  // Returns why an instance was not kept, if one was not.
  const std::string& obstacle() const { return obstacle_; }

 private:
  struct Kept {
    Form form;
    int64_t cost;
  };
  struct Structure {
    int64_t count = 0;
    std::map<std::string, Kept> kinds;
  };

  const Rule& rule_;
  std::map<std::string, Structure> structures_;
  std::string obstacle_;
};

}  // namespace graft::prove
