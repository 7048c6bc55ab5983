// Kaldi's LF-MMI computation for Python, under Kaldi's own names. Matrices are NumPy arrays.

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <iostream>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "chain/chain-training.h"
#include "fstext/kaldi-fst-io.h"
#include "nnet3/nnet-chain-example.h"

namespace py = pybind11;
using namespace py::literals;

using fst::StdVectorFst;
using kaldi::chain::ChainTrainingOptions;
using kaldi::chain::DenominatorGraph;
using kaldi::chain::Supervision;
using kaldi::nnet3::NnetChainExample;
using kaldi::nnet3::NnetChainSupervision;
using kaldi::nnet3::NnetIo;

namespace {

using Floats = py::array_t<float, py::array::c_style>;
using Integers = py::array_t<int32_t, py::array::c_style>;

struct KaldiError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Kaldi aborts the process once it has logged a failed assertion. Throwing from the log handler
// gets in first, and turns those into Python exceptions along with ordinary errors.
void ThrowOrLog(const kaldi::LogMessageEnvelope &envelope, const char *message) {
  const std::string text = std::string(envelope.func) + "(): " + message;
  if (envelope.severity <= kaldi::LogMessageEnvelope::kError) throw KaldiError(text);
  if (envelope.severity == kaldi::LogMessageEnvelope::kWarning) {
    std::cerr << "Kaldi warning: " << text << '\n';
  }
}

void Require(bool condition, const char *problem) {
  if (!condition) throw py::value_error(problem);
}

// Kaldi indexes by label and by state without checking either.
void CheckFst(const StdVectorFst &graph, int num_pdfs) {
  Require(graph.Start() != fst::kNoStateId, "the FST is empty");
  for (int state = 0; state < graph.NumStates(); ++state) {
    for (fst::ArcIterator<StdVectorFst> arcs(graph, state); !arcs.Done(); arcs.Next()) {
      const fst::StdArc &arc = arcs.Value();
      Require(1 <= arc.ilabel && arc.ilabel <= num_pdfs, "a label is not a pdf-id plus one");
      Require(0 <= arc.nextstate && arc.nextstate < graph.NumStates(), "an arc leads nowhere");
    }
  }
}

StdVectorFst MakeAcceptor(int start, const Floats &final_costs, const Integers &sources,
                          const Integers &targets, const Integers &labels, const Floats &costs) {
  const auto is_state = [&](int state) { return 0 <= state && state < final_costs.size(); };
  Require(is_state(start), "the start is not a state");
  StdVectorFst acceptor;
  for (py::ssize_t state = 0; state < final_costs.size(); ++state) {
    acceptor.SetFinal(acceptor.AddState(), final_costs.at(state));
  }
  acceptor.SetStart(start);
  for (py::ssize_t arc = 0; arc < sources.size(); ++arc) {
    const int source = sources.at(arc), target = targets.at(arc), label = labels.at(arc);
    Require(is_state(source) && is_state(target), "an arc does not join two states");
    acceptor.AddArc(source, fst::StdArc(label, label, costs.at(arc), target));
  }
  return acceptor;
}

Supervision MakeSupervision(std::vector<StdVectorFst> e2e_fsts, int frames_per_sequence,
                            int label_dim, float weight) {
  Require(!e2e_fsts.empty() && frames_per_sequence > 0, "the supervision has no frames");
  for (const StdVectorFst &graph : e2e_fsts) CheckFst(graph, label_dim);
  Supervision supervision;
  supervision.weight = weight;
  supervision.num_sequences = e2e_fsts.size();
  supervision.frames_per_sequence = frames_per_sequence;
  supervision.label_dim = label_dim;
  supervision.e2e_fsts = std::move(e2e_fsts);
  return supervision;
}

py::tuple ComputeObjfAndDeriv(const ChainTrainingOptions &options, const DenominatorGraph &graph,
                              const Supervision &supervision, const Floats &output,
                              std::optional<Floats> deriv, std::optional<Floats> xent_deriv) {
  const int rows = supervision.num_sequences * supervision.frames_per_sequence;
  const int columns = graph.NumPdfs();
  Require(supervision.label_dim == columns, "the graph and the supervision differ in their pdfs");
  const auto view = [&](const Floats &matrix, const float *data) {
    Require(matrix.ndim() == 2 && matrix.shape(0) == rows && matrix.shape(1) == columns,
            "each matrix must be [frames * sequences, pdfs]");
    return kaldi::CuSubMatrix<float>(data, rows, columns, columns);
  };
  const auto output_view = view(output, output.data());
  std::optional<kaldi::CuSubMatrix<float>> deriv_view, xent_view;
  if (deriv) deriv_view.emplace(view(*deriv, deriv->mutable_data()));
  if (xent_deriv) xent_view.emplace(view(*xent_deriv, xent_deriv->mutable_data()));

  float objf, l2_term, weight;
  {
    py::gil_scoped_release unlocked;
    kaldi::CuMatrix<float> posteriors;
    kaldi::chain::ComputeChainObjfAndDeriv(options, graph, supervision, output_view, &objf,
                                           &l2_term, &weight, deriv ? &*deriv_view : nullptr,
                                           xent_deriv ? &posteriors : nullptr);
    if (xent_deriv) xent_view->CopyFromMat(posteriors);
  }
  return py::make_tuple(objf, l2_term, weight);
}

Floats ToArray(const kaldi::VectorBase<float> &vector) {
  return Floats(vector.Dim(), vector.Data());
}

Floats ToArray(const kaldi::GeneralMatrix &matrix) {
  const int rows = matrix.NumRows(), columns = matrix.NumCols();
  Floats array({rows, columns});
  kaldi::SubMatrix<float> view(array.mutable_data(), rows, columns, columns);
  matrix.CopyToMat(&view);
  return array;
}

void BindFst(py::module_ module) {
  py::class_<StdVectorFst>(module, "StdVectorFst")
      .def(py::init(&MakeAcceptor), "start"_a, "final_costs"_a, "sources"_a, "targets"_a,
           "labels"_a, "costs"_a, "An acceptor, from one array per property of its arcs.")
      .def_static(
          "Read",
          [](const std::string &rxfilename) {
            return std::unique_ptr<StdVectorFst>(fst::ReadFstKaldi(rxfilename));
          },
          "rxfilename"_a)
      .def("NumStates", [](const StdVectorFst &self) { return self.NumStates(); })
      .def("Start", [](const StdVectorFst &self) { return self.Start(); });
}

void BindChain(py::module_ module) {
  using Options = ChainTrainingOptions;
  py::class_<Options>(module, "ChainTrainingOptions")
      .def(py::init<>())
      .def_readwrite("l2_regularize", &Options::l2_regularize)
      .def_readwrite("leaky_hmm_coefficient", &Options::leaky_hmm_coefficient)
      .def_readwrite("out_of_range_regularize", &Options::out_of_range_regularize)
      .def_readwrite("xent_regularize", &Options::xent_regularize)
      .def_property(
          "numerator_threads", [](const Options &self) { return self.numerator_opts.num_threads; },
          [](Options &self, unsigned threads) { self.numerator_opts.num_threads = threads; });

  py::class_<DenominatorGraph>(module, "DenominatorGraph")
      .def(py::init([](const StdVectorFst &graph, int num_pdfs) {
             CheckFst(graph, num_pdfs);
             return std::make_unique<DenominatorGraph>(graph, num_pdfs);
           }),
           "fst"_a, "num_pdfs"_a)
      .def("NumStates", &DenominatorGraph::NumStates)
      .def("NumPdfs", &DenominatorGraph::NumPdfs)
      .def("InitialProbs",
           [](const DenominatorGraph &self) { return ToArray(self.InitialProbs().Vec()); });

  py::class_<Supervision>(module, "Supervision")
      .def(py::init(&MakeSupervision), "e2e_fsts"_a, "frames_per_sequence"_a, "label_dim"_a,
           "weight"_a = 1.0f, "Unconstrained supervision, from one FST per sequence.")
      .def_readwrite("weight", &Supervision::weight)
      .def_readonly("num_sequences", &Supervision::num_sequences)
      .def_readonly("frames_per_sequence", &Supervision::frames_per_sequence)
      .def_readonly("label_dim", &Supervision::label_dim);

  // noconvert: a derivative written into a converted copy would be lost.
  module.def("ComputeChainObjfAndDeriv", &ComputeObjfAndDeriv, "opts"_a, "den_graph"_a,
             "supervision"_a, "nnet_output"_a, "nnet_output_deriv"_a.noconvert() = py::none(),
             "xent_output_deriv"_a.noconvert() = py::none(),
             "Return (objf, l2_term, weight), and fill in the derivatives that are given.\n\n"
             "Matrices are contiguous float32. Row t * sequences + n is frame t of sequence n.");
}

void BindNnet3(py::module_ module) {
  py::class_<NnetIo>(module, "NnetIo")
      .def_readonly("name", &NnetIo::name)
      .def_property_readonly("features", [](const NnetIo &self) { return ToArray(self.features); });

  py::class_<NnetChainSupervision>(module, "NnetChainSupervision")
      .def_readonly("name", &NnetChainSupervision::name)
      .def_readonly("supervision", &NnetChainSupervision::supervision)
      .def_property_readonly("deriv_weights", [](const NnetChainSupervision &self) {
        return ToArray(self.deriv_weights);
      });

  py::class_<NnetChainExample>(module, "NnetChainExample")
      .def_readonly("inputs", &NnetChainExample::inputs)
      .def_readonly("outputs", &NnetChainExample::outputs)
      .def_static(
          "Read",
          [](const std::string &rxfilename) {
            auto example = std::make_unique<NnetChainExample>();
            kaldi::ReadKaldiObject(rxfilename, example.get());
            return example;
          },
          "rxfilename"_a, "Read one example, from a place such as 'cegs.1.ark:27'.");

  module.def(
      "ReadChainExamples",
      [](const std::string &rspecifier) {
        py::list entries;
        kaldi::nnet3::SequentialNnetChainExampleReader reader(rspecifier);
        for (; !reader.Done(); reader.Next()) {
          entries.append(py::make_tuple(reader.Key(), NnetChainExample(reader.Value())));
        }
        // Left to the destructor, a read error would end the process.
        if (!reader.Close()) throw KaldiError("cannot read all of " + rspecifier);
        return entries;
      },
      "rspecifier"_a, "All the (key, NnetChainExample) pairs of a table.");
}

}  // namespace

PYBIND11_MODULE(kaldi_pybind, module) {
  module.doc() = "Kaldi's own LF-MMI computation.";
  module.attr("build_stamp") = BUILD_STAMP;
  py::register_exception<KaldiError>(module, "KaldiError", PyExc_RuntimeError);
  kaldi::SetLogHandler(ThrowOrLog);
  BindFst(module.def_submodule("fst"));
  BindChain(module.def_submodule("chain"));
  BindNnet3(module.def_submodule("nnet3"));
}
