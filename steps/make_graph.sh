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

$decode_cmd "$graph/log/compile.log" \
  compile-graph --read-disambig-syms="$lang/phones/disambig.int" --self-loop-scale=1.0 \
  "$chain"/{tree,0.trans_mdl} "$lang"/{L_disambig,G}.fst "$graph/HCLG.fst"
cp -r --no-preserve=mode "$lang"/{words.txt,phones.txt,oov.txt,phones} "$graph"
finish
