<!-- The jars of a one-node HBase. The script beside this file fetches them. -->
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>local</groupId>
  <artifactId>hbase-jars</artifactId>
  <version>1</version>
  <packaging>pom</packaging>

  <properties>
    <hbase>2.6.1</hbase>
    <hadoop>3.3.5</hadoop>
  </properties>

  <dependencies>
    <dependency><groupId>org.apache.hbase</groupId><artifactId>hbase-server</artifactId><version>${hbase}-hadoop3</version></dependency>
    <dependency><groupId>org.apache.hbase</groupId><artifactId>hbase-mapreduce</artifactId><version>${hbase}-hadoop3</version></dependency>
    <dependency><groupId>org.apache.hadoop</groupId><artifactId>hadoop-common</artifactId><version>${hadoop}</version></dependency>
    <dependency><groupId>org.apache.hadoop</groupId><artifactId>hadoop-hdfs</artifactId><version>${hadoop}</version></dependency>
    <dependency><groupId>org.apache.hadoop</groupId><artifactId>hadoop-client</artifactId><version>${hadoop}</version></dependency>
    <dependency><groupId>org.lz4</groupId><artifactId>lz4-java</artifactId><version>1.8.0</version></dependency>
    <!-- ZSTD in the framed layout. It brings zstd-jni, on which judge/BareZstdCodec.java gives the other. -->
    <dependency>
      <groupId>org.apache.hbase</groupId><artifactId>hbase-compression-zstd</artifactId><version>${hbase}</version>
      <exclusions>
        <exclusion><groupId>org.apache.hbase</groupId><artifactId>*</artifactId></exclusion>
        <exclusion><groupId>org.apache.hadoop</groupId><artifactId>*</artifactId></exclusion>
      </exclusions>
    </dependency>
  </dependencies>
</project>
