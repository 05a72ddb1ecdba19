// nightjar-upload FOLDER: reads a JobSpec, uploads its inputs, and writes a Reply that has the spec with their bundles.

#include <unistd.h>

#include "cli/files/uploading.hpp"

int main(int argc, char** argv) {
  using namespace nightjar;
  wire::Reply reply;
  try {
    JobSpec& spec = *reply.mutable_descriptions()->add_jobs()->mutable_record()->mutable_spec();
    if (argc != 2 || !spec.ParseFromString(read_all(STDIN_FILENO)))
      throw std::runtime_error("only qsub starts this program");
    Connection connection(ClusterFolder(argv[1]), patience_for_files);
    for (Input& input : *spec.mutable_inputs()) upload_input(connection, input, spec);
  } catch (const std::exception& error) {
    reply.mutable_failure()->set_message(std::string("--input: ") + error.what());
  }
  write_all(STDOUT_FILENO, reply.SerializeAsString());
  return reply.has_failure() ? 1 : 0;
}
