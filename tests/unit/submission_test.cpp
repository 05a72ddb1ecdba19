#include "core/submission.hpp"

#include <gmock/gmock.h>

#include "core/input_error.hpp"
#include "core/text.hpp"

namespace nightjar {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class Drafting : public testing::Test {
 protected:
  Draft draft(const std::vector<std::string>& words) {
    const SubmitContext context{.directory = "/work",
                                .environment = {"X=exported", "TAKEN=a,b"},
                                .default_files = {".sge_request"},
                                .read = [this](const std::string& path) {
                                  return files.contains(path) ? std::optional(files[path]) : std::nullopt;
                                }};
    return draft_job(words, context);
  }

  Draft from_script(const std::string& script) {
    files["job.sh"] = script;
    return draft({"job.sh"});
  }

  std::string refusal(const std::string& script, std::vector<std::string> words = {}) {
    files["job.sh"] = script;
    words.emplace_back("job.sh");
    try {
      draft(words);
    } catch (const InputError& error) {
      return error.what();
    }
    return "accepted";
  }

  std::map<std::string, std::string> files{{"job.sh", "true\n"}};
};

TEST_F(Drafting, TheCommandLineBeatsDirectivesWhichBeatDefaults) {
  files[".sge_request"] = "# lab defaults\n-N default -A lab -l h_rt=1,mf=1G\n";
  files["job.sh"] = "echo\n#$ -N script -o out # why\n#$-l h_rt=2\n#$\n  #$ -N indented\n";
  const JobSpec spec = draft({"-o", "mine", "-l", "mem_free=2G", "job.sh", "-N", "x"}).spec;
  EXPECT_EQ(spec.name(), "script");
  EXPECT_EQ(spec.account(), "lab");
  EXPECT_EQ(spec.stdout_path(), "mine");
  EXPECT_THAT(spec.arguments(), ElementsAre("-N", "x"));
  ASSERT_EQ(spec.needs().resources_size(), 2);
  EXPECT_EQ(spec.needs().resources(0).value(), "2");
  EXPECT_EQ(spec.needs().resources(1).value(), "2G");
}

TEST_F(Drafting, ClearDropsAllThatCameBefore) {
  files["job.sh"] = "#$ -A script\ntrue";
  const JobSpec spec = draft({"-h", "-clear", "-N", "kept", "job.sh"}).spec;
  EXPECT_EQ(spec.name(), "kept");
  EXPECT_FALSE(spec.hold());
  EXPECT_EQ(spec.account(), "");
}

TEST_F(Drafting, FilesFromWindowsGiveTheSameJob) {
  const Draft clean = from_script("#!/bin/sh\n#$ -N fit\necho a\n");
  for (const char* saved : {"#!/bin/sh\r\n#$ -N fit\r\necho a\r\n", "\xef\xbb\xbf#!/bin/sh\n#$ -N fit\necho a\n",
                            "#!/bin/sh\r#$ -N fit\recho a\r"}) {
    const Draft other = from_script(saved);
    EXPECT_EQ(other.script, clean.script);
    EXPECT_EQ(other.spec.name(), "fit");
  }
  files["options"] = "\xef\xbb\xbf-A lab\r\n";
  EXPECT_EQ(draft({"-@", "options", "job.sh"}).spec.account(), "lab");
}

TEST_F(Drafting, AScriptWithACleanFirstLineIsNeverAltered) {
  const std::string script = std::string("#!/bin/sh\nexit\n\r\n\xef\xbb\xbf") + '\0';
  EXPECT_EQ(from_script(script).script, script);
}

TEST_F(Drafting, MistakesNameTheirPlaceWordAndMend) {
  EXPECT_THAT(refusal("true\n#$ –N fit"), AllOf(HasSubstr("job.sh:2"), HasSubstr("–N"), HasSubstr("-N")));
  EXPECT_THAT(refusal("#$ -v"), AllOf(HasSubstr("job.sh:1"), HasSubstr("-v needs a value")));
  EXPECT_THAT(refusal("#$ -v -cwd"), HasSubstr("-v needs a value"));
  EXPECT_THAT(refusal("#$HOME/bin/tool"), AllOf(HasSubstr("HOME/bin/tool"), HasSubstr("comment")));
  EXPECT_THAT(refusal("#$ -o my logs"), AllOf(HasSubstr("\"logs\""), HasSubstr("quotes")));
  EXPECT_THAT(refusal("#$ -o \"my logs"), HasSubstr("never closed"));
  EXPECT_THAT(refusal("#$ -wd $PWD"), HasSubstr("-cwd"));
  EXPECT_THAT(refusal("#$ -hold_jd 1"), HasSubstr("-hold_jid"));
  EXPECT_THAT(refusal("#$ --dir /elsewhere"), HasSubstr("command line"));
  EXPECT_THAT(refusal("true", {"-v", "A=1,2"}), HasSubstr("\"2\" is no variable name"));
  EXPECT_THAT(refusal("true", {"-p", "2000"}), HasSubstr("-1023 to 1024"));
  EXPECT_THAT(refusal("true", {"-pe", "smp", "4-2"}), HasSubstr("backwards"));
  EXPECT_THAT(refusal("\177ELF"), HasSubstr("-b y"));
  EXPECT_THAT(refusal("\xff\xfe#"), HasSubstr("UTF-16"));
  EXPECT_THAT(refusal("\n"), HasSubstr("no script"));
}

TEST_F(Drafting, AnOptionFileThatIncludesItselfIsRefused) {
  files["loop"] = "-@ loop\n-@ loop\n";
  EXPECT_THAT(refusal("true", {"-@", "loop"}), HasSubstr("include itself"));
}

TEST_F(Drafting, QuotesKeepSpacesAndCommas) {
  const Draft job = from_script("#$ -o \"my logs/x\" -v A=\"1,2\",B='p q' -v \"Q=a b\" -A x -v TAKEN\ntrue");
  EXPECT_EQ(job.spec.stdout_path(), "my logs/x");
  EXPECT_EQ(job.spec.account(), "x");
  const std::map<std::string, std::string> expected{{"A", "1,2"}, {"B", "p q"}, {"Q", "a b"}, {"TAKEN", "a,b"}};
  EXPECT_EQ(job.variables, expected);
}

TEST_F(Drafting, ARelativeDirectoryIsFromTheSubmitDirectory) {
  EXPECT_EQ(draft({"-wd", "sub", "job.sh"}).spec.directory(), "/work/sub");
}

TEST_F(Drafting, ABinaryJobIsNamedAfterItsProgramAndReadsNoScript) {
  const Draft job = draft({"-b", "y", "/bin/echo a/b", "c"});
  EXPECT_EQ(job.spec.name(), "echo");
  EXPECT_EQ(job.script, "");
}

TEST_F(Drafting, TheTerseIdOfAnArrayMeansTheJob) {
  EXPECT_THAT(draft({"--after-ok=7.1-9:1,fit", "job.sh"}).spec.after_ok(), ElementsAre("7", "fit"));
}

TEST_F(Drafting, OversizedInputIsRefused) {
  const JobSpec spec = draft({"job.sh"}).spec;
  Environment environment;
  EXPECT_NO_THROW(validate(spec, "true", environment));
  EXPECT_THROW(validate(spec, std::string(17 << 20, 'x'), environment), InputError);
  environment.add_named("A=" + std::string(200'000, 'x'));
  EXPECT_THROW(validate(spec, "true", environment), InputError);
}

}  // namespace
}  // namespace nightjar
