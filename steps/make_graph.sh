#!/usr/bin/env bash
# Compiles the decoding graph GRAPH/HCLG.fst from LANG's lexicon and grammar and CHAIN's tree.
#
# usage: steps/make_graph.sh LANG CHAIN GRAPH

# shellcheck source=steps/lib/step.sh
source "$(dirname "$0")/lib/step.sh"
lang=$1 chain=$2 graph=$3

begin "$graph" --needs "$lang"/{L_disambig.fst,G.fst,words.txt} "$chain"/{tree,0.trans_mdl} \
  --makes HCLG.fst words.txt \
  --owns {phones,oov}.txt "${phone_files[@]}" "$logs"

# Our compiler is several times as fast as Kaldi's, but knows only the plain lexicon of stage 1.
if [[ ! ${config[lexicon.lang_dir]} && ${config[lexicon.silence_probability]} == 0.5 ]] &&
  is_as_written "$lang" prepare_grammar L_disambig.fst G.fst &&
  is_as_written "$chain" build_chain_graphs tree 0.trans_mdl; then
  $decode_cmd "$graph/log/compile.log" python -m chainlab.steps steps.make_graph.compile_hclg \
    --lang "$lang" --chain "$chain" --target "$graph/HCLG.fst"
else
  $decode_cmd "$graph/log/compile.log" \
    compile-graph --read-disambig-syms="$lang/phones/disambig.int" --self-loop-scale=1.0 \
    "$chain"/{tree,0.trans_mdl} "$lang"/{L_disambig,G}.fst "$graph/HCLG.fst"
fi
cp -r --no-preserve=mode "$lang"/{words.txt,phones.txt,oov.txt,phones} "$graph"
finish
